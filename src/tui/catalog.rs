//! The scenarios and saved records that can be opened, kept up to date with the disk.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::run::Run;
use crate::engine::{Job, Monitor, Overrides, catalog};
use crate::error::Result;
use crate::record::Record;
use crate::scenario::Scenario;
use crate::text;

pub(super) const SCENARIOS: &str = "scenarios";
pub(super) const RESULTS: &str = "results";

/// When a file was changed, and its size.
type FileVersion = Option<(SystemTime, u64)>;

fn version(path: &Path) -> FileVersion {
    path.metadata().and_then(|file| Ok((file.modified()?, file.len()))).ok()
}

#[expect(clippy::large_enum_variant, reason = "nearly every entry is the large one")]
pub(super) enum Content {
    /// A scenario with the command line's overrides, or the reason why its file cannot be used.
    Scenario(Result<Scenario>),
    /// A record is read in full only when it is opened.
    Record(RecordSummary),
}

#[derive(Clone)]
pub(super) struct RecordSummary {
    scenario: String,
    title: String,
    pub description: String,
    experiment: String,
    pub outcome: &'static str,
    pub has_passed: bool,
}

pub(crate) struct Entry {
    pub(super) name: String,
    pub(super) path: Option<PathBuf>,
    version: FileVersion,
    pub(super) content: Content,
    /// Parameters and values that were typed in the editor.
    pub(super) edits: Vec<(&'static str, String)>,
    pub(super) run: Option<Run>,
    /// The theory for the parameters as they now stand, if it is newer than the run.
    pub(super) preview: Option<Run>,
}

impl Entry {
    fn new(name: String, path: Option<PathBuf>, content: Content) -> Self {
        Self {
            name,
            version: path.as_deref().and_then(version),
            path,
            content,
            edits: Vec::new(),
            run: None,
            preview: None,
        }
    }

    pub fn from_scenario(scenario: Scenario) -> Self {
        Self::new(scenario.name.clone(), scenario.path.clone(), Content::Scenario(Ok(scenario)))
    }

    pub fn from_record(path: &Path, record: &Record) -> Self {
        let scenario = record.scenario.clone();
        let summary = RecordSummary {
            scenario: scenario.name,
            title: scenario.title,
            description: scenario.description,
            experiment: scenario.experiment,
            outcome: record.outcome(),
            has_passed: record.passed(),
        };
        Self::new(path.display().to_string(), Some(path.into()), Content::Record(summary))
    }

    pub(super) fn title(&self) -> &str {
        match &self.content {
            Content::Scenario(Ok(scenario)) => &scenario.title,
            Content::Scenario(Err(_)) => &self.name,
            Content::Record(summary) => &summary.title,
        }
    }

    pub(super) fn experiment(&self) -> &str {
        match &self.content {
            Content::Scenario(scenario) => {
                scenario.as_ref().map_or("", |scenario| scenario.schema.name)
            }
            Content::Record(summary) => &summary.experiment,
        }
    }

    /// Returns the scenario with its edits, or `None` for a record.
    pub(super) fn scenario(&self) -> Option<Result<Scenario>> {
        let Content::Scenario(scenario) = &self.content else { return None };
        Some(scenario.clone().and_then(|mut scenario| {
            self.edits
                .iter()
                .try_for_each(|(name, entered)| scenario.set(name, entered))
                .map(|()| scenario)
        }))
    }

    pub(super) fn current(&self) -> Option<&Run> {
        self.preview.as_ref().or(self.run.as_ref())
    }

    pub(super) fn current_mut(&mut self) -> Option<&mut Run> {
        self.preview.as_mut().or(self.run.as_mut())
    }

    /// Returns true if the entry has every word of `filter` somewhere.
    pub(super) fn matches(&self, filter: &str) -> bool {
        let about = match &self.content {
            Content::Scenario(scenario) => {
                scenario.as_ref().map_or("error", |scenario| &scenario.description)
            }
            Content::Record(_) => "saved record",
        };
        let all = text::fold(&[&self.name, self.title(), self.experiment(), about].join(" "));
        filter.split_whitespace().all(|word| all.contains(&text::fold(word)))
    }
}

pub(crate) struct Catalog {
    /// There is always at least one entry. None is ever removed, so their indices stay valid.
    pub(super) entries: Vec<Entry>,
    overrides: Overrides,
    /// True if every file that appears in `./scenarios` is listed.
    lists_folder: bool,
    /// The files of `./results` that have been read, or are being read.
    seen: HashMap<PathBuf, FileVersion>,
    reading: Option<Job<Vec<Entry>>>,
}

impl Catalog {
    pub fn new(entries: Vec<Entry>, overrides: Overrides) -> Self {
        Self { entries, overrides, lists_folder: false, seen: HashMap::new(), reading: None }
    }

    /// Lists `./scenarios`, and then the built-ins that no file there is named after. A bad file spoils no other.
    pub fn everything(overrides: Overrides) -> Result<Self> {
        let mut built_ins = catalog::built_ins()?;
        overrides.apply(&mut built_ins)?;
        let mut catalog = Self { lists_folder: true, ..Self::new(Vec::new(), overrides) };
        catalog.list_new_files();
        built_ins
            .retain(|built_in| catalog.entries.iter().all(|entry| entry.name != built_in.name));
        catalog.entries.sort_by_key(|entry| matches!(entry.content, Content::Scenario(Err(_))));
        catalog.entries.extend(built_ins.into_iter().map(Entry::from_scenario));
        Ok(catalog)
    }

    fn load(&self, path: &Path) -> Content {
        Content::Scenario(
            Scenario::load(path).and_then(|scenario| self.overrides.applied_where_known(scenario)),
        )
    }

    /// Adds or reloads a scenario file, and returns its entry's index.
    pub(super) fn add_file(&mut self, path: &Path) -> usize {
        let known = self.entries.iter().position(|entry| entry.path.as_deref() == Some(path));
        let entry = Entry::new(catalog::stem(path), Some(path.into()), self.load(path));
        match known {
            Some(number) => {
                self.entries[number].content = entry.content;
                self.entries[number].version = entry.version;
            }
            None => self.entries.push(entry),
        }
        known.unwrap_or(self.entries.len() - 1)
    }

    fn list_new_files(&mut self) {
        for path in catalog::files_in(Path::new(SCENARIOS), "toml").unwrap_or_default() {
            if self.lists_folder
                && self.entries.iter().all(|entry| entry.path.as_ref() != Some(&path))
            {
                self.add_file(&path);
            }
        }
    }

    /// Looks at the disk. Returns the numbers of the entries that are new or have changed.
    pub(super) fn refresh(&mut self) -> Vec<usize> {
        let mut changed = Vec::new();
        let before = self.entries.len();
        for number in 0..before {
            if let Entry { path: Some(path), content: Content::Scenario(_), version: known, .. } =
                &self.entries[number]
                && let now = version(path)
                && now != *known
            {
                self.entries[number].content = self.load(path);
                self.entries[number].version = now;
                changed.push(number);
            }
        }
        self.list_new_files();
        if self.reading.is_none() {
            let mut paths = catalog::files_in(Path::new(RESULTS), "json").unwrap_or_default();
            paths.retain(|path| {
                self.seen.insert(path.clone(), version(path)) != Some(version(path))
            });
            let read = |path: &PathBuf| Some(Entry::from_record(path, &Record::load(path).ok()?));
            self.reading = (!paths.is_empty()).then(|| {
                Job::start(Monitor::default(), move |_| Ok(paths.iter().filter_map(read).collect()))
            });
        }
        changed.into_iter().chain(before..self.entries.len()).collect()
    }

    /// Takes in the records that have been read. Returns whether there were any.
    pub(super) fn poll(&mut self) -> bool {
        let Some(read) = self.reading.as_ref().and_then(|job| job.wait(Duration::ZERO)) else {
            return false;
        };
        self.reading = None;
        for entry in read.unwrap_or_default() {
            match self.entries.iter_mut().find(|known| known.path == entry.path) {
                Some(known) => {
                    known.content = entry.content;
                    known.version = entry.version;
                }
                None => self.entries.push(entry),
            }
        }
        true
    }

    /// The newest saved record of a scenario.
    pub(super) fn last_saved(&self, scenario: &str) -> Option<&RecordSummary> {
        let records = self.entries.iter().filter_map(|entry| match &entry.content {
            Content::Record(summary) if summary.scenario == scenario => {
                Some((entry.version, summary))
            }
            _ => None,
        });
        records.max_by_key(|record| record.0).map(|record| record.1)
    }
}
