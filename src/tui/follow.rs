//! Follows a key that the user has typed, through whichever case is on screen.

use std::sync::Arc;
use std::time::Duration;

use super::app::{App, FollowedKey};
use super::focus::Tab;
use crate::engine::{self, Job, Monitor};
use crate::record::Mark;

impl App {
    pub fn can_follow_keys(&self) -> bool {
        self.run()
            .and_then(|run| run.record.as_ref())
            .is_some_and(|record| engine::can_trace_keys(record))
    }

    /// Starts to follow a key, and brings the ring into view. An empty key ends that.
    pub fn follow_key(&mut self, key: &str) {
        self.followed = (!key.is_empty()).then(|| FollowedKey {
            key: key.into(),
            subject: None,
            job: None,
            trace: None,
        });
        let tiles = self.tiles;
        let Some(run) = self.run_mut() else { return };
        let ring_on = |tab: &Tab| {
            run.view.plots_on(tab, tiles).iter().position(|plot| matches!(plot.mark, Mark::Arcs(_)))
        };
        let mut tabs = [run.focus.tab.clone()].into_iter().chain(run.view.tabs(false));
        if let Some((panel, tab)) = tabs.find_map(|tab| Some((ring_on(&tab)?, tab))) {
            run.focus.tab = tab;
            run.focus.panel = panel;
        }
    }

    /// Returns true if the key is being traced, or has just been.
    pub fn poll_followed_key(&mut self) -> bool {
        let on_screen = self.run().and_then(|run| Some((run.finished()?.clone(), run.focus.case)));
        let Some(followed) = &mut self.followed else { return false };
        if let Some((record, case)) = on_screen
            && followed
                .subject
                .as_ref()
                .is_none_or(|subject| !Arc::ptr_eq(&subject.0, &record) || subject.1 != case)
        {
            followed.subject = Some((record.clone(), case));
            let lab = self.lab.clone();
            let key = followed.key.clone();
            followed.job = Some(Job::start(Monitor::default(), move |_| {
                engine::trace_key(&lab, &record, case, &key)
            }));
        }
        let Some(job) = &followed.job else { return false };
        match job.wait(Duration::ZERO) {
            None => {}
            Some(Ok(trace)) => {
                followed.trace = Some(trace);
                followed.job = None;
            }
            Some(Err(error)) => {
                self.notice = Some(error.in_one_line());
                self.followed = None;
            }
        }
        true
    }
}
