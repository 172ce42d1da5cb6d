//! What the surveys of all folders say, and whether every folder has had one yet.

use std::{
    collections::BTreeSet,
    mem,
    path::{Path, PathBuf},
    time::Instant,
};

use crate::{
    coder::Role,
    workspace::survey::{Survey, Surveys},
};

pub(super) struct Roles {
    surveys: Surveys,
    /// This is present until every folder has been surveyed once, and so all callers are known.
    first_survey: Option<FirstSurvey>,
    /// Whether a survey has changed since the names in the settings were looked up in them.
    has_news: bool,
}

struct FirstSurvey {
    start: Instant,
    remaining: BTreeSet<PathBuf>,
}

impl Roles {
    pub(super) fn new(has_folders_to_survey: bool) -> Roles {
        let first_survey = FirstSurvey { start: Instant::now(), remaining: BTreeSet::new() };
        Roles {
            surveys: Surveys::default(),
            first_survey: has_folders_to_survey.then_some(first_survey),
            has_news: false,
        }
    }

    pub(super) fn surveys(&self) -> &Surveys {
        &self.surveys
    }

    /// Until its callers are known, the folder of an open file gets what holds for any caller.
    pub(super) fn of(&self, folder: &Path, has_open_file: impl Fn() -> bool) -> Option<Role> {
        match self.first_survey.is_none() || self.surveys.is_named_template(folder) {
            true => self.surveys.role(folder),
            false => has_open_file().then_some(Role::Alone),
        }
    }

    /// Returns when the first survey began, or `None` once it has ended.
    pub(super) fn first_survey_start(&self) -> Option<Instant> {
        self.first_survey.as_ref().map(|it| it.start)
    }

    pub(super) fn await_survey(&mut self, folder: &Path) {
        if let Some(survey) = &mut self.first_survey {
            survey.remaining.insert(folder.to_owned());
        }
    }

    /// Gives the folders whose role may have changed.
    pub(super) fn set_survey(&mut self, folder: &Path, survey: Option<Survey>) -> Vec<PathBuf> {
        if let Some(first_survey) = &mut self.first_survey {
            first_survey.remaining.remove(folder);
        }
        let touched = Vec::from_iter(self.surveys.set(folder, survey));
        self.has_news |= !touched.is_empty();
        touched
    }

    /// Ends the first survey if no folder is left, and tells whether it did.
    pub(super) fn end_first_survey(&mut self) -> bool {
        self.first_survey.take_if(|it| it.remaining.is_empty()).is_some()
    }

    pub(super) fn note_news(&mut self) {
        self.has_news = true;
    }

    pub(super) fn has_news(&self) -> bool {
        self.has_news
    }

    pub(super) fn take_news(&mut self) -> bool {
        mem::take(&mut self.has_news)
    }
}
