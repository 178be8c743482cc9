//! A camera log: CSV with a header and a row for each frame.

use super::{
    cells::Cells,
    columns::{Columns, Header, Pose, Row},
    lens::Lens,
};
use crate::scene::{
    camera::Camera,
    error::Parsed,
    formats::text::{self, at_line},
    rig::locate,
};

#[derive(Clone, Debug)]
pub struct Log {
    /// They never fall. Without a column for them, they count the rows.
    times: Vec<f64>,
    poses: Vec<Pose>,
}

impl Log {
    /// Without `own_fov`, a column of fields of view is passed over.
    pub fn parse(text: &str, own_fov: bool) -> Parsed<Self> {
        let mut lines = text::lines(text).filter(|(_, line)| !line.is_empty());
        let (header_line, header, separator) = lines
            .by_ref()
            .take(100)
            .find_map(|(number, line)| Header::find(line).map(|(header, by)| (number, header, by)))
            .ok_or("no header row names the position; it needs the columns `x`, `y` and `z`")?;
        let columns = Columns::new(&header, own_fov).map_err(at_line(header_line))?;

        let (mut log, mut cells) =
            (Self { times: Vec::new(), poses: Vec::new() }, Cells::new(separator));
        let mut marks = [false; 2];
        while let Some((number, first)) = lines.next() {
            let mut line = first.to_owned();
            let mut open = !first.starts_with('#') && ends_in_quotes(first, separator);
            while open {
                let unclosed = || at_line(number)("a quoted cell is never closed".to_owned());
                let (_, more) = lines.next().ok_or_else(unclosed)?;
                line.push_str(more);
                open = more.matches('"').count() % 2 == 0;
            }
            let row = cells.split(&line);
            if is_comment(&line, row.len() >= header.0.len()) {
                continue;
            }
            note_decimal_marks(&row, &mut marks).map_err(at_line(number))?;
            if row.iter().any(|cell| !cell.is_empty()) {
                log.push(&Row { header: &header, cells: row }, &columns)
                    .map_err(at_line(number))?;
            }
        }
        if log.poses.is_empty() {
            return Err("there are no rows under the header".to_owned());
        }
        if log.poses.iter().all(|pose| pose.yfov.is_some_and(|yfov| yfov.to_degrees() < 3.15)) {
            return Err("every `fov` is below 3.15, which looks like radians; \
                        name the column `fov (rad)`, or give the path its own `fov`"
                .to_owned());
        }
        Ok(log)
    }

    fn push(&mut self, row: &Row, columns: &Columns) -> Parsed<()> {
        if row.cells.iter().skip(row.header.0.len()).any(|cell| !cell.is_empty()) {
            return Err("the row has more cells than the header; \
                        numbers with decimal commas need `;` between them, or quotes"
                .to_owned());
        }
        let time = columns.time.map_or(Ok(self.times.len() as f64), |column| row.number(column))?;
        if self.times.last().is_some_and(|&last| time < last) {
            return Err("the time goes backwards; sort the rows, or split the log".to_owned());
        }
        self.poses.push(columns.pose(row)?);
        self.times.push(time);
        Ok(())
    }

    pub fn subtract_origin(mut self, origin: glam::DVec3) -> Self {
        self.poses.iter_mut().for_each(|pose| pose.position -= origin);
        self
    }

    pub fn times(&self) -> &[f64] {
        &self.times
    }

    pub fn camera(&self, frame: u32, count: u32, time: f64, lens: &Lens) -> Camera {
        let (row, t) = locate(&self.times, time);
        let pose = match (count as usize).cmp(&self.poses.len()) {
            std::cmp::Ordering::Equal => self.poses[frame as usize],
            // A pose between two rows could lie inside a wall at a cut, so it is a last resort.
            std::cmp::Ordering::Greater if t > 0.0 => self.poses[row].blend(self.poses[row + 1], t),
            _ => self.poses[row + usize::from(t > 0.5)],
        };
        let (position, yfov) = (pose.position.as_vec3(), pose.yfov.map_or(lens.yfov, |y| y as f32));
        Camera {
            position,
            rotation: pose.rotation.as_quat(),
            projection: lens.projection(yfov, position),
        }
    }
}

/// Whether a quoted cell, such as a note, runs on into the next line.
fn ends_in_quotes(line: &str, separator: u8) -> bool {
    let opens = line.split(char::from(separator)).any(|cell| cell.starts_with('"'));
    opens && line.matches('"').count() % 2 == 1
}

/// A full row that starts with `#REF!`, `#N/A` or `####` is a spreadsheet's error, and a lost frame.
fn is_comment(line: &str, is_full: bool) -> bool {
    let error_code =
        |rest: &str| is_full && rest.starts_with(|c: char| c == '#' || c.is_uppercase());
    line.strip_prefix('#').is_some_and(|rest| !error_code(rest))
}

/// In a file that has both marks, `1,234` or `1.234` could be thousands.
fn note_decimal_marks(row: &[&str], seen: &mut [bool; 2]) -> Parsed<()> {
    for cell in row.iter().filter(|cell| text::number::<f64>(cell).is_ok()) {
        *seen = [seen[0] || cell.contains('.'), seen[1] || cell.contains(',')];
        if *seen == [true; 2] {
            return Err(format!(
                "with `{}`, numbers have both `.` and `,` in them; save without thousands separators",
                text::clipped(cell)
            ));
        }
    }
    Ok(())
}
