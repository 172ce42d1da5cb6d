//! The codes by which users name diagnostics. A code never changes its meaning.

use std::str::FromStr;

use derive_more::Display;
use serde::{Deserialize, Serialize};

use crate::text::nearest_name;

/// Severities sort from the mildest to the most severe.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Display)]
#[serde(rename_all = "lowercase")]
#[display(rename_all = "lowercase")]
pub(crate) enum Severity {
    Hint,
    Information,
    Warning,
    Error,
}

/// What holds for some codes and not for others.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Trait {
    /// The code is about the text that a script renders to.
    OfScript,
    /// The code is a warning that is also looked for under other choices of parameters, as every
    /// error is.
    UnderChoices,
    /// The plan itself finds the fault, so it fails an import whatever values later builds have.
    AtPlan,
    /// terraform-ls and tofu-ls report the same fault.
    General,
    /// It keeps other findings from being made, so no selection of codes leaves it out.
    HidesOthers,
    /// A syntax error or an unclosed heredoc hides the fault.
    NeedsSoundSyntax,
    /// Only some commands or settings look for the fault, so a comment that ignores it is never
    /// reported as unused.
    OnRequest,
    /// The cause lies on the disk, in a setting, in Git or in a run of a program, so the manual has
    /// no example.
    BeyondText,
}

/// Each row has a code, its name, its severity and its traits.
macro_rules! codes {
    ($($code:ident = $name:literal, $severity:ident $(, $trait:ident)*;)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize, Display)]
        #[display("{}", self.name())]
        #[serde(try_from = "String")]
        pub(crate) enum Code {
            $($code),*
        }

        impl Code {
            pub(crate) const ALL: &[Code] = &[$(Code::$code),*];

            pub(crate) fn name(self) -> &'static str {
                match self {
                    $(Code::$code => $name),*
                }
            }

            /// The severity of a certain fault, unless the user rates it otherwise.
            pub(crate) fn severity(self) -> Severity {
                match self {
                    $(Code::$code => Severity::$severity),*
                }
            }

            pub(crate) fn is(self, wanted: Trait) -> bool {
                match self {
                    $(Code::$code => [$(Trait::$trait),*].contains(&wanted)),*
                }
            }
        }
    };
}

codes! {
    SyntaxError = "syntax-error", Error, HidesOthers, General;
    UnreadableFile = "unreadable-file", Error, HidesOthers, BeyondText;
    HiddenFile = "hidden-file", Hint;
    DuplicateDeclaration = "duplicate-declaration", Error;
    UnknownArgument = "unknown-argument", Error, General, NeedsSoundSyntax;
    MissingArgument = "missing-argument", Error, General, NeedsSoundSyntax;
    InvalidArgument = "invalid-argument", Error;
    InvalidBlock = "invalid-block", Error, General, NeedsSoundSyntax;
    UnknownType = "unknown-type", Error;
    UnknownAttribute = "unknown-attribute", Error;
    Deprecated = "deprecated", Warning, General;
    MissingProvider = "missing-provider", Error, NeedsSoundSyntax;
    ProviderVersionConflict = "provider-version-conflict", Error;
    InvalidInstanceKey = "invalid-instance-key", Error;
    InvalidExpression = "invalid-expression", Error, AtPlan;
    UnknownFunction = "unknown-function", Error;
    MissingFile = "missing-file", Error;
    InvalidTemplate = "invalid-template", Error;
    InvalidVariableValue = "invalid-variable-value", Error, AtPlan;
    FailedCondition = "failed-condition", Error, AtPlan;
    SensitiveOutput = "sensitive-output", Error;
    InvalidMove = "invalid-move", Error;
    InvalidModuleCall = "invalid-module-call", Error;
    UnpublishedModule = "unpublished-module", Error, BeyondText;
    UnpinnedModule = "unpinned-module", Hint;
    OutdatedModule = "outdated-module", Hint;
    OldModuleAddress = "old-module-address", Hint;
    InvalidRepetition = "invalid-repetition", Error, AtPlan;
    UndeclaredReference = "undeclared-reference", Error, General;
    OutOfScopeReference = "out-of-scope-reference", Error, General;
    ReferenceCycle = "reference-cycle", Error;
    FailedAssertion = "failed-assertion", Warning;
    MissingFailure = "missing-failure", Warning;
    InputLimit = "input-limit", Error, HidesOthers;
    InternalError = "internal-error", Error, HidesOthers, BeyondText;
    InvalidSetting = "invalid-setting", Error, HidesOthers;
    HiddenSettings = "hidden-settings", Information, BeyondText;
    InvalidPlan = "invalid-plan", Error;
    PlanFailed = "plan-failed", Warning, BeyondText;
    PlanOutOfDate = "plan-out-of-date", Warning, BeyondText;

    InvalidRule = "invalid-rule", Error;
    UnknownAtImport = "unknown-at-import", Error;
    InvalidSelector = "invalid-selector", Error;
    UnsupportedSelector = "unsupported-selector", Error;
    UnknownScript = "unknown-script", Error;
    UnknownModule = "unknown-module", Error;
    UnknownInstance = "unknown-instance", Error;
    ModuleNotInstalled = "module-not-installed", Information;
    UnorderableScript = "unorderable-script", Error;
    PhaseMismatch = "phase-mismatch", Error;
    AmbiguousPhase = "ambiguous-phase", Error;
    InferredPhase = "inferred-phase", Warning;
    SelfDependency = "self-dependency", Error;
    OrderLimit = "order-limit", Error;
    ConflictingRequires = "conflicting-requires", Error;
    DependencyCycle = "dependency-cycle", Error;
    CrossAgent = "cross-agent", Error;
    UnboundScript = "unbound-script", Error;
    RuleOrdersNothing = "rule-orders-nothing", Warning;
    BrokenChain = "broken-chain", Warning, UnderChoices;
    ProviderTooOld = "provider-too-old", Warning;
    ServerTooOld = "server-too-old", Warning, BeyondText;
    FailsWithChoice = "fails-with-choice", Warning;
    DependsOnDoesNotOrder = "depends-on-does-not-order", Hint;

    DuplicateAppSlug = "duplicate-app-slug", Error;
    InvalidAppUrl = "invalid-app-url", Error;
    InvalidAgentName = "invalid-agent-name", Error;
    DuplicateAgentName = "duplicate-agent-name", Error;
    AgentInRepeatedModule = "agent-in-repeated-module", Error;
    UnattachedAgent = "unattached-agent", Warning;
    InvalidAgentId = "invalid-agent-id", Warning;
    DuplicateMetadata = "duplicate-metadata", Error;
    UnattachedMetadata = "unattached-metadata", Warning;
    DuplicateMetadataKey = "duplicate-metadata-key", Error;
    InvalidResourceMonitor = "invalid-resource-monitor", Error;
    DuplicateParameterName = "duplicate-parameter-name", Error;
    DuplicateOption = "duplicate-option", Error;
    ParameterTypeMismatch = "parameter-type-mismatch", Error;
    DefaultNotAnOption = "default-not-an-option", Error;
    InvalidFormType = "invalid-form-type", Error;
    InvalidValidation = "invalid-validation", Error;
    DefaultFailsValidation = "default-fails-validation", Error;
    ValidationNeedsDefault = "validation-needs-default", Error;
    InvalidEphemeral = "invalid-ephemeral", Error;
    DuplicatePresetName = "duplicate-preset-name", Error;
    MultipleDefaultPresets = "multiple-default-presets", Error;
    UnknownPresetParameter = "unknown-preset-parameter", Warning;
    InvalidPresetValue = "invalid-preset-value", Warning;
    IncompletePrebuildPreset = "incomplete-prebuild-preset", Error;
    OverlappingSchedules = "overlapping-schedules", Error;
    ScriptNeverRuns = "script-never-runs", Error;
    BlocksLoginWithoutStart = "blocks-login-without-start", Error;
    FiveFieldCron = "five-field-cron", Warning;
    ConflictingEnv = "conflicting-env", Error;
    ValueTooLong = "value-too-long", Error;
    InvalidProviderValue = "invalid-provider-value", Error, AtPlan;
    MissingOnStop = "missing-on-stop", Error;
    UnknownWorkspaceTag = "unknown-workspace-tag", Error;
    InvalidWorkspaceTags = "invalid-workspace-tags", Error;
    UnsupportedTfvarsValue = "unsupported-tfvars-value", Error;
    UnsupportedVariable = "unsupported-variable", Error;
    ComputedModuleSource = "computed-module-source", Error;
    MisplacedState = "misplaced-state", Error;
    AlteredVariableValue = "altered-variable-value", Warning;
    NoTfFile = "no-tf-file", Warning;
    MissingVariableValue = "missing-variable-value", Hint;
    FileNotUploaded = "file-not-uploaded", Error;
    TemplateTooLarge = "template-too-large", Error;

    UnreadableForm = "unreadable-form", Error;
    UnusableForm = "unusable-form", Error;
    FormDiffers = "form-differs", Warning;
    ForgottenParameter = "forgotten-parameter", Warning;
    IgnoredStyling = "ignored-styling", Warning;

    DestroysResource = "destroys-resource", Warning, OnRequest, BeyondText;
    UnstableIdentity = "unstable-identity", Warning;
    ReplacedAtClaim = "replaced-at-claim", Warning;
    OutlivesStop = "outlives-stop", Warning;
    NoGracePeriod = "no-grace-period", Warning;
    MisplacedAgent = "misplaced-agent", Warning;
    InvalidKubernetesValue = "invalid-kubernetes-value", Warning;
    PathOfCaller = "path-of-caller", Warning;
    IgnoredTask = "ignored-task", Warning;
    UncheckedModule = "unchecked-module", Information, BeyondText;
    IgnoredAgentToken = "ignored-agent-token", Warning;
    PreventsDeletion = "prevents-deletion", Warning;
    RemoteBackend = "remote-backend", Warning;
    ConstantComparison = "constant-comparison", Warning;
    UnknownIcon = "unknown-icon", Warning;
    UnusedParameter = "unused-parameter", Hint;
    UnusedVariable = "unused-variable", Hint;
    UnusedLocal = "unused-local", Hint;
    UnusedDataSource = "unused-data-source", Hint;
    UnusedIgnore = "unused-ignore", Hint, OnRequest;

    UnusedTemplateVariable = "unused-template-variable", Hint;
    ScriptSyntax = "script-syntax", Warning, OfScript, UnderChoices;
    UnclosedHeredoc = "unclosed-heredoc", Warning, OfScript, UnderChoices;
    BashUnderSh = "bash-under-sh", Warning, OfScript, UnderChoices;
    MisplacedShebang = "misplaced-shebang", Warning, OfScript, UnderChoices;
    DoubleDollar = "double-dollar", Warning, OfScript, UnderChoices;
    InterpolatedArgument = "interpolated-argument", Warning, OfScript, UnderChoices;
    UninterpolatedReference = "uninterpolated-reference", Warning, OfScript, UnderChoices;
    MisspeltRedirection = "misspelt-redirection", Warning, OfScript, UnderChoices;
    CarriageReturn = "carriage-return", Warning, OfScript, UnderChoices;
    BackgroundJob = "background-job", Warning, OfScript, UnderChoices;
    UnusableShebang = "unusable-shebang", Warning, OfScript, UnderChoices;
    EmptyBashSource = "empty-bash-source", Warning, OfScript, UnderChoices;
    CronDescriptor = "cron-descriptor", Error;
    TooLargeToStart = "too-large-to-start", Warning;
    MissingLogFolder = "missing-log-folder", Warning;
    PathWithoutBase = "path-without-base", Warning;
    InvalidCloudConfig = "invalid-cloud-config", Warning;
    ScriptRace = "script-race", Warning;
    UnitStartedTwice = "unit-started-twice", Warning, OfScript, UnderChoices;
    UnknownUnit = "unknown-unit", Warning, OfScript, UnderChoices;
    UnitNeverCompleted = "unit-never-completed", Warning, OfScript, UnderChoices;
    EndlessWait = "endless-wait", Warning, OfScript, UnderChoices;
    ShellCheck = "shellcheck", Warning, OfScript, UnderChoices, OnRequest, BeyondText;

    Destroyed = "destroyed", Error, OnRequest, BeyondText;
    LostOnStop = "lost-on-stop", Error, OnRequest, BeyondText;
    Replaced = "replaced", Error, OnRequest, BeyondText;
    UpdateFails = "update-fails", Error, OnRequest, BeyondText;
    MayBeReplaced = "may-be-replaced", Warning, OnRequest, BeyondText;
    Parameter = "parameter", Error, OnRequest, BeyondText;
    Variable = "variable", Error, OnRequest, BeyondText;
    Unknown = "unknown", Warning, OnRequest, BeyondText;
    ModuleInterface = "module-interface", Information, OnRequest, BeyondText;
    Order = "order", Information, OnRequest, BeyondText;
}

impl FromStr for Code {
    type Err = String;

    fn from_str(name: &str) -> Result<Code, String> {
        let codes = || Code::ALL.iter().copied();
        codes().find(|code| code.name() == name).ok_or_else(|| {
            match nearest_name(name, codes().map(Code::name)) {
                Some(near) => {
                    format!("no diagnostic has the code `{name}`; did you mean `{near}`?")
                }
                None => {
                    format!("no diagnostic has the code `{name}`; each shows its code beside its message")
                }
            }
        })
    }
}

impl Serialize for Code {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl TryFrom<String> for Code {
    type Error = String;

    fn try_from(name: String) -> Result<Code, String> {
        name.parse()
    }
}
