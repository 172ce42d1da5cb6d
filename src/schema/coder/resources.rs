//! The resources of Coder's provider.

use crate::schema::{
    ArgumentSchema, BlockSchema,
    Restriction::*,
    Secrecy::Sensitive,
    Successor::{Advice, BlockingIf, IdAs, Needless, Opposite, Renamed},
    Supplier::{Apply, Provider},
    builder::*,
};

const ICON: &str = "A URL, or a path on the deployment such as `/icon/code.svg`";

fn id() -> ArgumentSchema {
    text("id", "Made at apply").from(Apply)
}

fn agent_id() -> ArgumentSchema {
    text("agent_id", "The `id` of the agent that it belongs to").required()
}

#[rustfmt::skip]
pub(super) fn agent() -> BlockSchema {
    let no_effect = Needless("remove it, since only the `timeout` of a `coder_script` has an effect");
    let behavior = || text("startup_script_behavior", "Whether login waits for `startup_script`").only(OneOf(&["blocking", "non-blocking"]));
    let dir = || text("dir", "Where shells and scripts start; by default the home folder");
    let login = || flag("login_before_ready", "Whether login is open while `startup_script` runs").or("true");
    let startup_timeout = || integer("startup_script_timeout", "Seconds that `startup_script` may take").or("300").only(AtLeast(1));
    let shutdown_timeout = || integer("shutdown_script_timeout", "Seconds that `shutdown_script` may take").or("300").only(AtLeast(1));
    let timeout = || integer("connection_timeout", "Seconds until an agent that has not connected counts as timed out; 0 for never").or("120");
    let monitor = || [
        flag("enabled", "Whether the monitor is on").required(),
        integer("threshold", "The use, in percent, at which the owner is told").required().only(Between(0, 100)),
    ];
    block("coder_agent", "The program in a workspace through which Coder connects, runs scripts and serves apps", [
        text("os", "The operating system that it runs on").required().only(OneOf(&["linux", "darwin", "windows"])),
        text("arch", "The processor that it runs on").required().only(OneOf(&["amd64", "armv7", "arm64"])),
        text("auth", "How it proves who it is").or("token").only(OneOf(&["token", "google-instance-identity", "aws-instance-identity", "azure-instance-identity"])),
        text("api_key_scope", "Whether its token may read the owner's secrets").or("all").only(OneOf(&["all", "no_user_data"])).since(2, 4, 2),
        map("env", "Environment variables for its shells and scripts"),
        text("startup_script", "Runs when the agent starts; no rule can order it"),
        behavior().without(&["login_before_ready"]).since(0, 8, 3).before(2, 0, 0),
        behavior().or("non-blocking").since(2, 0, 0),
        text("shutdown_script", "Runs before the agent stops; no rule can order it").since(0, 6, 5),
        dir().before(2, 17, 0),
        dir().deprecated(Advice("remove it, since any folder but the home folder breaks Coder Desktop's file sync")).since(2, 17, 0),
        timeout().since(0, 6, 1).before(0, 6, 7),
        timeout().only(AtLeast(0)).since(0, 6, 7),
        text("troubleshooting_url", "A page for when the agent does not connect").since(0, 6, 1),
        text("motd_file", "A file in the workspace that SSH shows at login").since(0, 6, 4),
        integer("order", "Its place among the agents; the lowest comes first").since(0, 17, 0),
        flag("delay_login_until_ready", "Whether login waits for `startup_script`").or("false").succeeded_by(BlockingIf(true)).since(0, 6, 7).before(0, 6, 10),
        login().since(0, 6, 10).before(0, 8, 3),
        login().deprecated(BlockingIf(false)).since(0, 8, 3).before(2, 0, 0),
        startup_timeout().since(0, 6, 7).before(0, 14, 2),
        startup_timeout().deprecated(no_effect).since(0, 14, 2).before(2, 0, 0),
        shutdown_timeout().since(0, 6, 12).before(0, 14, 2),
        shutdown_timeout().deprecated(no_effect).since(0, 14, 2).before(2, 0, 0),
        id(),
        text("init_script", "Downloads and starts the agent; the workspace's machine must run it").from(Apply),
        text("token", "What the agent logs in with, as `CODER_AGENT_TOKEN`").from(Apply).secret(Sensitive),
    ]).holding([
        block("metadata", "A figure that a script measures and the dashboard shows", [
            text("key", "Unique in the agent").required(),
            text("script", "Prints the value").required(),
            integer("interval", "Seconds between two runs").required(),
            text("display_name", "The label in the dashboard"),
            integer("timeout", "Seconds that one run may take"),
            integer("order", "Its place among the figures; the lowest comes first").since(0, 14, 0),
        ]).since(0, 7, 0),
        block("display_apps", "Which of Coder's own buttons the dashboard shows", [
            flag("vscode", "VS Code Desktop").or("true"),
            flag("vscode_insiders", "VS Code Insiders").or("false"),
            flag("web_terminal", "The terminal in the browser").or("true"),
            flag("ssh_helper", "The SSH instructions").or("true"),
            flag("port_forwarding_helper", "The list of open ports").or("true"),
        ]).unordered().at_most(1).since(0, 11, 2),
        block("resources_monitoring", "Tells the owner when memory or a disk runs low", []).holding([
            block("memory", "Watches the memory", monitor()).unordered().at_most(1),
            block("volume", "Watches one disk", [text("path", "Where it is mounted").required().only(AbsolutePath)].into_iter().chain(monitor())).unordered(),
        ]).unordered().at_most(1).since(2, 2, 0),
    ])
}

#[rustfmt::skip]
pub(super) fn agent_instance() -> BlockSchema {
    block("coder_agent_instance", "Lets an agent log in with the identity of a cloud machine", [
        agent_id(),
        text("instance_id", "The cloud's identifier of the machine").required(),
        id(),
    ])
}

#[rustfmt::skip]
pub(super) fn ai_task() -> BlockSchema {
    let sidebar = || block("sidebar_app", "The app beside the task", [text("id", "The app's `id`").required().only(Uuid)]).unordered().at_most(1);
    block("coder_ai_task", "Makes the workspace one for Coder Tasks", [
        text("app_id", "The `id` of the app that shows the task").or_computed().only(Uuid).without(&["sidebar_app"]).since(2, 12, 0),
        text("prompt", "What the user asked for").from(Provider).since(2, 12, 0),
        flag("enabled", "Whether this build is for a task").from(Provider).since(2, 13, 0),
        id(),
    ]).holding([
        sidebar().required().before(2, 12, 0),
        sidebar().deprecated(IdAs("app_id")).since(2, 12, 0),
    ]).since(2, 7, 0)
}

#[rustfmt::skip]
pub(super) fn app() -> BlockSchema {
    let command = || text("command", "A command that a terminal opens with, in place of a `url`");
    let display_name = || text("display_name", "The button's label; by default the slug");
    let group = || text("group", "Apps of one group share a menu");
    let open_in = || text("open_in", "Where the browser opens it").or("slim-window");
    block("coder_app", "A button in the dashboard that opens a web app, a command or a link", [
        agent_id(),
        text("slug", "Its name in URLs, unique in the template").required().only(Slug),
        display_name().before(2, 2, 0),
        display_name().only(MaxBytes(64)).since(2, 2, 0),
        text("url", "Where it listens in the workspace, or the link of an external app"),
        command().without(&["url"]).before(2, 14, 0),
        command().without(&["url", "subdomain"]).since(2, 14, 0),
        text("icon", ICON).only(Url),
        flag("subdomain", "Serves it on a host name of its own, and not under a path"),
        text("share", "Who may open it").or("owner").only(OneOf(&["owner", "authenticated", "public"])),
        flag("external", "Opens `url` on the user's own machine").or("false").without(&["healthcheck", "command", "subdomain", "share"]).since(0, 6, 6),
        flag("hidden", "Leaves the button out of the dashboard").or("false").since(1, 0, 2),
        integer("order", "Its place among the apps; the lowest comes first").since(0, 14, 2),
        group().since(2, 5, 0).before(2, 5, 3),
        group().only(MaxBytes(64)).since(2, 5, 3),
        open_in().only(OneOf(&["tab", "window", "slim-window"])).since(2, 1, 0).before(2, 1, 2),
        open_in().only(OneOf(&["tab", "slim-window"])).since(2, 1, 2),
        text("tooltip", "Markdown that the button shows on hover").only(MaxBytes(2048)).since(2, 11, 0),
        text("name", "The button's label").deprecated(Renamed("display_name")).without(&["display_name"]).before(2, 0, 0),
        flag("relative_path", "Serves it under a path").deprecated(Opposite("subdomain")).without(&["subdomain"]).before(2, 0, 0),
        id(),
    ]).holding([
        block("healthcheck", "Keeps the button off until the app answers", [
            text("url", "What is requested in the workspace").required(),
            integer("interval", "Seconds between two requests").required(),
            integer("threshold", "How many failures in a row make it unhealthy").required(),
        ]).unordered().at_most(1).without(&["command"]),
    ])
}

#[rustfmt::skip]
pub(super) fn dev_container() -> BlockSchema {
    block("coder_devcontainer", "A dev container that the agent starts", [
        agent_id(),
        text("workspace_folder", "The project's folder in the workspace").required().only(NotEmpty),
        text("config_path", "Its `devcontainer.json`, where that is not at the usual place"),
        text("subagent_id", "The `agent_id` for apps, scripts and variables inside it").from(Apply).since(2, 14, 0),
        id(),
    ]).since(2, 3, 0)
}

#[rustfmt::skip]
pub(super) fn env() -> BlockSchema {
    block("coder_env", "One environment variable of an agent", [
        agent_id(),
        text("name", "The variable's name").required().only(EnvName),
        text("value", "Its value"),
        text("merge_strategy", "What happens where another `coder_env` has the name").or("replace").only(OneOf(&["replace", "append", "prepend", "error"])).since(2, 15, 0),
        id(),
    ]).since(0, 12, 4)
}

pub(super) fn external_agent() -> BlockSchema {
    let description = "Marks an agent that runs on a machine which Coder does not make";
    block("coder_external_agent", description, [agent_id(), id()]).since(2, 10, 0)
}

#[rustfmt::skip]
pub(super) fn metadata() -> BlockSchema {
    let item = || block("item", "One line about the resource", [
        text("key", "Its label, unique in the block").required(),
        text("value", "Its text"),
        flag("sensitive", "Hides the text until the user asks for it").or("false"),
        flag("is_null", "Whether `value` is null").from(Provider),
    ]);
    block("coder_metadata", "What the dashboard shows of a resource", [
        text("resource_id", "The `id` of the resource").required(),
        flag("hide", "Leaves the resource out of the dashboard"),
        text("icon", ICON).only(Url),
        integer("daily_cost", "What a day of it counts towards the owner's quota").since(0, 6, 3),
        integer("cost", "What it counts towards the owner's quota").succeeded_by(Renamed("daily_cost")).since(0, 6, 2).before(0, 6, 3),
        id(),
    ]).holding([item().required().before(0, 6, 3), item().since(0, 6, 3)])
}

#[rustfmt::skip]
pub(super) fn script() -> BlockSchema {
    block("coder_script", "A script that an agent runs on start, on stop or on a schedule", [
        agent_id(),
        text("display_name", "The name over its log").required(),
        text("script", "Its text").required(),
        flag("run_on_start", "Runs it when the workspace starts").or("false"),
        flag("run_on_stop", "Runs it when the workspace stops").or("false"),
        text("cron", "Runs it on a schedule of six fields, from second to weekday"),
        flag("start_blocks_login", "Makes login wait until it has ended").or("false"),
        integer("timeout", "Seconds after which it is stopped; by default never").or("0").only(AtLeast(1)),
        text("icon", ICON),
        text("log_path", "The file for its output; a relative path is in the agent's log folder"),
        id(),
    ]).since(0, 12, 0)
}

#[rustfmt::skip]
pub(super) fn configuration() -> BlockSchema {
    let managed = || flag("feature_use_managed_variables", "Lets Coder manage the variables");
    block("", "Coder's provider", [
        text("url", "The deployment's address; Coder sets it for each build"),
        managed().since(0, 6, 12).before(0, 11, 0),
        managed().or("true").deprecated(Needless("remove it, since Coder always does")).since(0, 11, 0).before(2, 0, 0),
    ])
}
