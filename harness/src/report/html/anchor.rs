//! The URL fragments of a page's sections and trends. They hold names, so a link is valid in any
//! report of the same case. `address.js` parses them.

use crate::report::summary::Section;
use crate::report::words;
use crate::schema::{Case, Cell, Trend};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// `KEY=VALUE&...` of the `parameters` whose value is not empty.
fn encode_parameters(parameters: &[(&str, &str)]) -> String {
    let present = parameters.iter().filter(|(_, value)| !value.is_empty());
    let pairs =
        present.map(|(key, value)| format!("{key}={}", utf8_percent_encode(value, ESCAPED)));
    pairs.collect::<Vec<_>>().join("&")
}

pub fn get_case_anchor(case: &Case) -> String {
    encode_parameters(&[("case", &case.id)])
}

pub fn get_cell_anchor(cell: &Cell) -> String {
    let variant = words::format_settings(&cell.settings);
    encode_parameters(&[("case", &cell.case), ("device", &cell.device), ("variant", &variant)])
}

pub fn get_trend_anchor(Trend { case, device, metric, .. }: &Trend) -> String {
    encode_parameters(&[("case", case), ("device", device), ("metric", metric)])
}

pub fn get_section_anchor(section: &Section) -> String {
    encode_parameters(&[("section", &section.heading.to_lowercase().replace(' ', "-"))])
}
