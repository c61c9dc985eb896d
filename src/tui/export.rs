//! What is kept of a run: pinned, exported, or left on the terminal.

use std::path::Path;
use std::sync::Arc;

use super::app::App;
use super::catalog::RESULTS;
use super::run::Run;
use crate::export::{self, Folder, Format};
use crate::record::Record;
use crate::text;

impl App {
    pub fn pin(&mut self) {
        let current = self.run().and_then(Run::finished).cloned();
        let is_pinned = self
            .pinned
            .as_ref()
            .zip(current.as_ref())
            .is_some_and(|(pinned, current)| Arc::ptr_eq(pinned, current));
        let (pinned, notice) = match (current, &self.pinned) {
            (Some(current), None) => {
                (Some(current), "Pinned. Plots with the same axes now show it too.")
            }
            (None, None) => (None, "Only a finished run can be pinned."),
            _ if is_pinned => (None, "Unpinned."),
            _ => (None, "Unpinned. Press P again to pin this one."),
        };
        self.pinned = pinned;
        self.notice = Some(notice.into());
    }

    pub fn export(&mut self, formats: &[Format]) {
        let Some(record) = self.run().and_then(Run::finished).cloned() else {
            return self.notice = Some("Only a finished run can be exported.".into());
        };
        let saved = Folder::open(Path::new(RESULTS)).and_then(|folder| {
            folder.save(&folder.unused_name(&record.scenario.name, formats), &record, formats)
        });
        self.notice = Some(match saved {
            Ok(paths) => {
                if let Some(run) = self.run_mut() {
                    run.is_exported = true;
                }
                let others =
                    formats[1..].iter().map(|format| format!(" and .{}", format.extension()));
                let notice =
                    format!("Exported {}{}", paths[0].display(), others.collect::<String>());
                self.exported.extend(paths);
                notice
            }
            Err(error) => error.in_one_line(),
        });
    }

    pub fn summary(&self) -> Vec<String> {
        let records =
            self.catalog.entries.iter().filter_map(|entry| entry.run.as_ref()?.finished());
        let exported = self.exported.iter().map(|path| format!("exported {}", path.display()));
        let of_record = |record: &Record| {
            // Among many cases no one conclusion stands for the run, unless it is a failure's.
            let cases = &record.scenario.cases;
            let told = record.first_failing_case().or((cases.len() == 1).then_some(0));
            let findings = told.into_iter().flat_map(|case| record.findings_of(&cases[case].id));
            let lines = findings.flat_map(|finding| text::wrap(&finding.sentence, 76));
            [export::summary(record)]
                .into_iter()
                .chain(lines.map(|line| format!("  {line}")))
                .collect::<Vec<_>>()
        };
        records
            .flat_map(|record| of_record(record))
            .chain(exported.map(|line| text::printable(&line)))
            .collect()
    }
}
