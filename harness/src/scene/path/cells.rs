//! The cells of a line of a camera log.

/// Splits lines into trimmed, unquoted cells.
pub struct Cells {
    separator: u8,
    reader: csv::Reader<std::io::Cursor<Vec<u8>>>,
    record: csv::StringRecord,
}

impl Cells {
    pub fn new(separator: u8) -> Self {
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(separator).has_headers(false).flexible(true).trim(csv::Trim::All);
        Self {
            separator,
            reader: builder.from_reader(Default::default()),
            record: Default::default(),
        }
    }

    pub fn split<'a>(&'a mut self, line: &'a str) -> Vec<&'a str> {
        if self.separator == b' ' {
            return line.split_ascii_whitespace().collect();
        }
        *self.reader.get_mut().get_mut() = line.into();
        let rewound = self.reader.seek_raw(std::io::SeekFrom::Start(0), csv::Position::new());
        match rewound.and_then(|()| self.reader.read_record(&mut self.record)) {
            Ok(true) => self.record.iter().collect(),
            _ => Vec::new(),
        }
    }
}
