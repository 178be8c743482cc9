//! What the columns of a camera log mean, from the names that engines and people give them.

use super::cells::Cells;
use crate::scene::{error::Parsed, formats::text, limits, rig::heading};
use glam::{DQuat, DVec3, DVec4, EulerRot};

const POSITION: &[&str] = &["", "p", "pos", "position", "eye", "loc", "location", "translation"];
const QUATERNION: &[&str] = &["q", "quat", "quaternion", "r", "rot", "rotation", "orientation"];
const TARGET: &[&str] = &["target", "lookat", "look", "at", "focus", "center", "t"];
const FORWARD: &[&str] = &["forward", "fwd", "dir", "direction", "f", "d"];
const TIME: &[&str] = &["time", "t", "seconds", "timestamp", "times", "timems"];
const FOV: &[&str] = &["fov", "fovy", "yfov", "vfov", "verticalfov", "fieldofview"];
const HORIZONTAL_FOV: &[&str] = &["fovx", "xfov", "hfov", "horizontalfov"];

/// A log's column names.
pub struct Header(pub Vec<Title>);

pub struct Title {
    /// Its letters and digits in lower case, less any unit and any leading `camera`.
    name: String,
    radians: bool,
    written: String,
}

impl Title {
    fn new(written: &str) -> Self {
        let lower = written.to_lowercase();
        let (name, unit) = lower.split_once(['(', '[']).unwrap_or((&lower, ""));
        let name: String = name.chars().filter(|c| c.is_alphanumeric()).collect();
        let name =
            ["camera", "cam"].iter().find_map(|word| name.strip_prefix(word)).unwrap_or(&name);
        let without = |units: [&str; 2]| units.iter().find_map(|unit| name.strip_suffix(unit));
        let (radians, degrees) = (without(["radians", "rad"]), without(["degrees", "deg"]));
        Self {
            name: radians.or(degrees).unwrap_or(name).to_owned(),
            radians: radians.is_some() || unit.starts_with("rad"),
            written: text::clipped(written),
        }
    }
}

impl Header {
    /// The header and its separator, if `line` is one.
    pub fn find(line: &str) -> Option<(Self, u8)> {
        let line = line.trim_start_matches(['#', ' ']);
        b",;\t| ".iter().find_map(|&separator| {
            let header =
                Self(Cells::new(separator).split(line).into_iter().map(Title::new).collect());
            (header.group(POSITION, ["x", "y", "z"]) != Ok(None)).then_some((header, separator))
        })
    }

    /// The column with the earliest of `names` that is there.
    fn column(&self, names: &[&str]) -> Parsed<Option<usize>> {
        for name in names {
            let mut found = self.0.iter().enumerate().filter(|(_, title)| title.name == *name);
            match (found.next(), found.next()) {
                (Some((index, _)), None) => return Ok(Some(index)),
                (_, Some((_, twin))) => return Err(format!("two columns mean `{}`", twin.written)),
                _ => {}
            }
        }
        Ok(None)
    }

    fn angle(&self, name: &str) -> Parsed<Option<usize>> {
        let forms = [("", ""), ("", "angle"), ("rot", ""), ("rotation", ""), ("orientation", "")];
        let names = forms.map(|(before, after)| format!("{before}{name}{after}"));
        self.column(&names.each_ref().map(String::as_str))
    }

    /// Fails if a column's name `fits`, since to pass it over would change the view in silence.
    fn refuse(&self, fits: impl Fn(&str) -> bool, cause: &str) -> Parsed<()> {
        let found = self.0.iter().find(|title| fits(&title.name));
        found.map_or(Ok(()), |title| Err(format!("the column `{}` {cause}", title.written)))
    }

    /// The columns of the earliest of `stems` that has all of `axes`.
    fn group<const N: usize>(&self, stems: &[&str], axes: [&str; N]) -> Parsed<Option<[usize; N]>> {
        for stem in stems {
            let columns = axes.iter().map(|axis| self.column(&[&format!("{stem}{axis}")]));
            if let Some(columns) = columns.collect::<Parsed<Option<Vec<_>>>>()? {
                return Ok(columns.try_into().ok());
            }
        }
        Ok(None)
    }
}

pub struct Columns {
    pub time: Option<usize>,
    fov: Option<usize>,
    position: [usize; 3],
    aim: Aim,
    up: Option<[usize; 3]>,
}

enum Aim {
    Quaternion([usize; 4]),
    Target([usize; 3]),
    Forward([usize; 3]),
    /// Yaw, pitch and roll.
    Angles([Option<usize>; 3]),
}

impl Columns {
    /// Without `own_fov`, a column of fields of view is passed over.
    pub fn new(header: &Header, own_fov: bool) -> Parsed<Self> {
        let vector = |stems| header.group(stems, ["x", "y", "z"]);
        let angles = [header.angle("yaw")?, header.angle("pitch")?, header.angle("roll")?];
        let aim = (header.group(QUATERNION, ["x", "y", "z", "w"])?.map(Aim::Quaternion))
            .or(vector(TARGET)?.map(Aim::Target))
            .or(vector(FORWARD)?.map(Aim::Forward))
            .or(angles[0].map(|_| Aim::Angles(angles)))
            .ok_or(
                "no columns say where the camera looks; add `qx qy qz qw`, `target_x target_y \
                 target_z`, `forward_x forward_y forward_z`, or `yaw pitch roll`",
            )?;
        if let Aim::Angles([_, None, _]) = aim {
            let resembles = |name: &str| {
                name.contains("pitch") || strsim::damerau_levenshtein(name, "pitch") == 1
            };
            header.refuse(resembles, "looks like the pitch; name it `pitch`")?;
        }
        let position = vector(POSITION)?.ok_or("no columns give the position")?;
        let fov = if own_fov { header.column(FOV)? } else { None };
        if own_fov && fov.is_none() {
            let cause = "is horizontal; log the vertical `fov`, or give the path its own `fov`";
            header.refuse(|name| HORIZONTAL_FOV.contains(&name), cause)?;
        }
        Ok(Self { time: header.column(TIME)?, fov, position, aim, up: vector(&["up"])? })
    }

    pub fn pose(&self, row: &Row) -> Parsed<Pose> {
        let position = row.vector(self.position)?;
        let facing = |forward: DVec3| {
            let up = self.up.map_or(Ok(DVec3::Y), |columns| row.vector(columns))?;
            let forward = forward.try_normalize().ok_or("the camera looks in no direction")?;
            Parsed::Ok(heading(forward, up))
        };
        let rotation = match self.aim {
            Aim::Target(columns) => facing(row.vector(columns)? - position)?,
            Aim::Forward(columns) => facing(row.vector(columns)?)?,
            Aim::Quaternion([x, y, z, w]) => {
                let unit = DVec4::try_normalize(row.vector([x, y, z])?.extend(row.number(w)?));
                DQuat::from_vec4(unit.ok_or("the quaternion is zero")?)
            }
            Aim::Angles(columns) => {
                let [yaw, pitch, roll] =
                    columns.map(|column| column.map_or(Ok(0.0), |c| row.angle(c)));
                DQuat::from_euler(EulerRot::YXZ, yaw?, pitch?, roll?)
            }
        };
        let yfov = self.fov.map(|column| row.angle(column)).transpose()?;
        if yfov.is_some_and(|yfov| !(0.01..=179.0).contains(&yfov.to_degrees())) {
            return Err("the field of view is not from 0.01 to 179 degrees".to_owned());
        }
        Ok(Pose { position, rotation, yfov })
    }
}

pub struct Row<'a> {
    pub header: &'a Header,
    pub cells: Vec<&'a str>,
}

impl Row<'_> {
    pub fn number(&self, column: usize) -> Parsed<f64> {
        let value = match self.cells.get(column).copied().unwrap_or_default() {
            "" => Err("the cell is empty".to_owned()),
            cell if cell.contains('−') => text::number(&cell.replace('−', "-")),
            cell => text::number(cell),
        };
        value.map_err(|cause| format!("column `{}`: {cause}", self.header.0[column].written))
    }

    fn vector(&self, [x, y, z]: [usize; 3]) -> Parsed<DVec3> {
        let vector = DVec3::new(self.number(x)?, self.number(y)?, self.number(z)?);
        if vector.abs().max_element() > limits::COORDINATE.into() {
            return Err(format!("a coordinate is beyond the limit of {:e}", limits::COORDINATE));
        }
        Ok(vector)
    }

    fn angle(&self, column: usize) -> Parsed<f64> {
        let value = self.number(column)?;
        Ok(if self.header.0[column].radians { value } else { value.to_radians() })
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Pose {
    pub position: DVec3,
    pub rotation: DQuat,
    pub yfov: Option<f64>,
}

impl Pose {
    pub fn blend(self, next: Self, t: f64) -> Self {
        Self {
            position: self.position.lerp(next.position, t),
            rotation: self.rotation.slerp(next.rotation, t).normalize(),
            yfov: self.yfov.zip(next.yfov).map(|(from, to)| from + (to - from) * t),
        }
    }
}
