//! Several WGSL files joined into one text, whose errors point back at the file and line.

use super::shaders::Source;
use codespan_reporting::diagnostic::{Diagnostic, Label};
use codespan_reporting::{files::SimpleFiles, term};
use std::error::Error;
use wgpu::naga::{self, Span, valid};

/// The joined text, and where each file starts in it.
pub(super) struct Assembly<'a> {
    pub text: String,
    files: Vec<(usize, &'a Source)>,
}

impl<'a> Assembly<'a> {
    pub fn join(sources: &[&'a Source]) -> Self {
        // WGSL wants directives before any declaration. Blanking them in place keeps the offsets.
        let is_directive = |line: &&str| {
            ["enable ", "requires ", "diagnostic("].iter().any(|word| line.starts_with(word))
        };
        let lines = |source: &&'a Source| source.text.split_inclusive('\n');
        let mut text: String = sources.iter().flat_map(lines).filter(is_directive).collect();
        let mut files = Vec::new();
        for source in sources {
            text.push('\n');
            files.push((text.len(), *source));
            for line in lines(source) {
                if is_directive(&line) {
                    text.extend(std::iter::repeat_n(' ', line.len()));
                } else {
                    text.push_str(line);
                }
            }
        }
        Self { text, files }
    }

    /// Parses and validates the text. What the adapter lacks is left for wgpu to refuse.
    pub fn check(&self) -> Result<(naga::Module, valid::ModuleInfo), String> {
        let module = naga::front::wgsl::parse_str(&self.text).map_err(|error| {
            self.explain(error.message(), error.labels(), error.notes().map(Into::into).collect())
        })?;
        let mut validator =
            valid::Validator::new(valid::ValidationFlags::all(), valid::Capabilities::all());
        let info = validator.validate(&module).map_err(|error| {
            let causes = std::iter::successors(error.as_inner().source(), |&cause| cause.source());
            let labels = error.spans().map(|(span, label)| (*span, label.as_str()));
            self.explain(&error.to_string(), labels, causes.map(ToString::to_string).collect())
        })?;
        Ok((module, info))
    }

    fn explain<'l>(
        &self,
        message: &str,
        labels: impl Iterator<Item = (Span, &'l str)>,
        notes: Vec<String>,
    ) -> String {
        let mut files = SimpleFiles::new();
        for (_, source) in &self.files {
            files.add(&source.origin, &source.text);
        }
        let labels = labels.filter_map(|(span, label)| {
            let range = span.to_range()?;
            let file = self.files.iter().rposition(|(start, _)| *start <= range.start)?;
            let (start, source) = self.files[file];
            let within = |offset: usize| (offset - start).min(source.text.len());
            Some(Label::primary(file, within(range.start)..within(range.end)).with_message(label))
        });
        let diagnostic =
            Diagnostic::error().with_message(message).with_labels_iter(labels).with_notes(notes);
        let text = term::emit_into_string(&term::Config::default(), &files, &diagnostic);
        text.map_or(message.into(), |text| text.trim_start_matches("error: ").trim_end().into())
    }
}
