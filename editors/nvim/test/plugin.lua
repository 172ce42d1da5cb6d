-- What the plugin adds: file types, settings, :CoderLs and :checkhealth.

local editor = require("editor")

local cases = {}

local function order()
  return editor.text(vim.fn.bufnr("coder-ls://order"))
end

local function orders(address)
  return function()
    return order():find(address, 1, true) ~= nil
  end
end

local function health()
  vim.cmd("checkhealth coder_ls")
  return editor.await_text(editor.text, "coder-ls")
end

local function expect_part(text, part)
  assert(text:find(part, 1, true), ("no %s in %s"):format(part, text))
end

function cases.it_serves_files_by_name()
  local filetypes = {
    ["new.tf"] = "terraform",
    ["new.tofu"] = "opentofu",
    ["new.tf.json"] = "json",
    ["new.tfvars"] = "terraform-vars",
    ["new.tftest.hcl"] = "hcl",
    ["new.tfcomponent.hcl"] = "hcl",
    ["new.tfdeploy.hcl"] = "hcl",
    [".coder-ls.toml"] = "toml",
  }
  vim.cmd.edit("package.json")
  local other = vim.api.nvim_get_current_buf()
  vim.bo.bufhidden = "hide"
  for name, filetype in pairs(filetypes) do
    vim.cmd.split(name)
    editor.await_equal(editor.is_attached, true)
    editor.expect(vim.bo.filetype, filetype)
  end
  editor.expect(vim.lsp.get_clients({ bufnr = other }), {})
  editor.expect(#vim.lsp.get_clients(), 1)
end

function cases.settings_reach_the_server()
  local settings = { parameters = { services = '["mail"]' } }
  vim.lsp.config("coder_ls", { settings = { ["coder-ls"] = settings } })
  editor.open("scripts.tf")
  vim.cmd("CoderLs order")
  editor.await_text(order, 'coder_script.serve["mail"]')
end

function cases.the_order_follows_edits_and_opens_scripts()
  editor.open("scripts.tf")
  vim.cmd("CoderLs order")
  editor.await_text(order, "coder_script.save")
  editor.replace('"save"', '"stash"')
  editor.await_text(order, "coder_script.stash")
  vim.cmd.wincmd("l")
  editor.go_to("module.checkout.coder_script.clone")
  vim.cmd.normal(vim.keycode("<CR>"))
  local clone = { "modules/checkout/main.tf", 'resource "coder_script" "clone" {' }
  editor.expect(editor.position(), clone)
  vim.cmd.wincmd("l")
  vim.cmd.normal("q")
  editor.expect(vim.fn.winnr("$"), 1)
end

function cases.the_form_follows_choices_and_edits_and_opens_parameters()
  local function form()
    return editor.text(vim.fn.bufnr("coder-ls://form"))
  end
  editor.open("database.tf")
  vim.cmd("CoderLs order")
  vim.cmd("CoderLs form")
  editor.expect(editor.await_text(form, "Database"):find("Size of"), nil)
  editor.replace("Size of the database", "Room")
  vim.fn.win_gotoid(vim.fn.bufwinid("coder-ls://form"))
  editor.will_choose("true")
  vim.cmd("CoderLs parameter database")
  editor.await_text(form, "Room, in GB")
  expect_part(order(), "coder_script.save")
  editor.go_to("Room, in GB")
  vim.cmd.normal("j" .. vim.keycode("<CR>"))
  editor.expect(editor.position(), { "database.tf", 'data "coder_parameter" "database_size" {' })
  vim.fn.win_gotoid(vim.fn.bufwinid("coder-ls://form"))
  editor.go_to("Backend only")
  vim.cmd.normal(vim.keycode("<CR>"))
  editor.expect(editor.position(), { "main.tf", 'data "coder_workspace_preset" "backend" {' })
end

function cases.an_owner_is_chosen()
  vim.fn.writefile({
    'data "coder_workspace_owner" "me" {}',
    'resource "coder_script" "home" {',
    "  for_each     = toset([data.coder_workspace_owner.me.name])",
    "  agent_id     = coder_agent.main.id",
    '  display_name = "Home"',
    "  run_on_start = true",
    '  script       = "true"',
    "}",
  }, "home.tf")
  editor.open("scripts.tf")
  vim.cmd("CoderLs order")
  editor.await_text(order, "differs between workspaces")
  editor.will_choose("(enter a value)")
  editor.will_enter("kim")
  vim.cmd("CoderLs owner owner")
  editor.await_text(order, 'coder_script.home["kim"]')
end

function cases.a_run_gives_a_module_its_inputs()
  vim.fn.mkdir("tool/tests", "p")
  vim.fn.writefile({
    'variable "names" { type = set(string) }',
    'resource "coder_script" "install" {',
    "  for_each     = var.names",
    "  run_on_start = true",
    "}",
  }, "tool/main.tf")
  local run = { 'run "two" {', '  variables { names = ["git", "go"] }', "}" }
  vim.fn.writefile(run, "tool/tests/main.tftest.hcl")
  editor.open("tool/tests/main.tftest.hcl")
  vim.cmd("CoderLs order")
  vim.cmd("CoderLs run two")
  editor.await_text(order, 'coder_script.install["go"]')
  editor.replace('"go"', '"zig"')
  editor.await_text(order, 'coder_script.install["zig"]')
end

function cases.a_preset_is_chosen_and_left()
  editor.open("scripts.tf")
  vim.cmd("CoderLs order")
  editor.await_equal(orders('serve["web"]'), true)
  editor.expect(vim.fn.getcompletion("CoderLs preset Back", "cmdline"), { "Backend only" })
  vim.cmd("CoderLs preset Backend only")
  editor.await_equal(orders('serve["web"]'), false)
  expect_part(order(), 'serve["api"]')
  editor.will_choose("(default)")
  vim.cmd("CoderLs preset")
  editor.await_equal(orders('serve["web"]'), true)
end

local function status()
  local server = require("coder_ls.server")
  return assert(server.status(assert(server.target_of(0))))
end

---@param name string
---@return string?
local function value_of(name)
  return vim.iter(status().parameters):find(function(parameter)
    return parameter.name == name
  end).value
end

--- A second template, which calls the first one's module.
local function add_template()
  vim.fn.mkdir(".git")
  vim.fn.mkdir("second")
  for _, name in ipairs({ "main.tf", "scripts.tf" }) do
    local text = table.concat(vim.fn.readfile(name), "\n"):gsub("%./modules", "../modules")
    vim.fn.writefile(vim.split(text, "\n"), "second/" .. name)
  end
end

function cases.a_choice_belongs_to_one_template()
  add_template()
  editor.open("scripts.tf")
  vim.cmd("CoderLs preset Backend only")
  editor.expect(status().preset, "Backend only")
  editor.open("second/scripts.tf")
  editor.expect(status().preset, nil)
end

function cases.a_command_in_any_file_acts_on_the_template_around_it()
  add_template()
  editor.open("scripts.tf")
  vim.cmd.split("second/unread.sh")
  vim.cmd("CoderLs preset Backend only")
  editor.open("second/scripts.tf")
  editor.expect(status().preset, "Backend only")
end

function cases.the_default_wins_over_the_settings_until_a_reset()
  vim.fn.writefile({ "[parameters]", [[services = '["mail"]']] }, ".coder-ls.toml")
  editor.open("scripts.tf")
  editor.will_choose("(default)")
  vim.cmd("CoderLs parameter services")
  editor.expect(value_of("services"), '["api","web"]')
  vim.cmd("CoderLs reset")
  editor.expect(value_of("services"), '["mail"]')
end

function cases.a_shared_module_stays_with_the_template_of_the_order()
  add_template()
  editor.open("scripts.tf")
  editor.open("second/scripts.tf")
  for _, file in ipairs({ "second/scripts.tf", "scripts.tf" }) do
    editor.open(file)
    local root = status().root
    vim.cmd("CoderLs order")
    editor.await_text(order, "coder_script.clone")
    vim.cmd.wincmd("l")
    editor.go_to("module.checkout.coder_script.clone")
    vim.cmd.normal(vim.keycode("<CR>"))
    editor.await_equal(editor.is_attached, true)
    editor.expect(status().root, root)
    vim.cmd.bwipeout("coder-ls://order")
  end
end

function cases.a_plan_works_once_its_variable_is_set()
  vim.fn.writefile({ 'variable "seats" { type = number }' }, "variables.tf")
  editor.open("scripts.tf")
  vim.cmd("CoderLs plan")
  editor.await_message("a plan needs a value for `var.seats`; use :CoderLs variable")
  editor.will_enter("one")
  vim.cmd("CoderLs variable seats")
  editor.await_message("number")
  editor.will_enter("1")
  vim.cmd("CoderLs variable seats")
  editor.await_equal(function()
    return status().variables[1].value
  end, "1")
  vim.cmd("CoderLs plan")
  editor.await_message("is cached")
end

function cases.wrong_commands_say_what_would_work()
  vim.cmd("CoderLs order")
  editor.open("scripts.tf")
  vim.cmd("CoderLs oder")
  vim.cmd("CoderLs get all")
  vim.cmd("CoderLs preset Frontend")
  editor.expect(editor.messages, {
    "coder-ls: the server is not attached to this buffer; see :checkhealth coder_ls",
    "coder-ls: no command `oder`; there are: "
      .. "form, get, order, owner, parameter, plan, preset, providers, render, reset, run, variable",
    "coder-ls: `get` takes no argument",
    "coder-ls: no preset `Frontend`; there are: Backend only",
  })
end

function cases.get_downloads_the_module_of_an_unsaved_call()
  vim.system({ "tar", "-czf", "../checkout.tgz", "-C", "modules/checkout", "." }):wait()
  editor.open("scripts.tf")
  editor.replace(
    "./modules/checkout",
    "file://" .. vim.fs.normalize(vim.fn.getcwd() .. "/../checkout.tgz")
  )
  vim.cmd("CoderLs order")
  editor.await_text(order, "coder_script.install")
  editor.await_equal(orders("coder_script.clone"), false)
  vim.cmd("CoderLs get")
  editor.await_text(order, "module.checkout.coder_script.clone")
end

function cases.providers_caches_the_schemas()
  editor.open("scripts.tf")
  vim.cmd("CoderLs providers")
  editor.await_message("schemas are cached")
end

function cases.plan_makes_a_plan()
  editor.open("scripts.tf")
  vim.cmd("CoderLs plan")
  editor.await_text(function()
    return table.concat(editor.messages, "\n"):lower()
  end, "plan")
  local plan = status().plan
  assert(plan and not plan.isStale, vim.inspect(editor.messages))
end

function cases.a_failed_plan_gives_the_reason()
  local settings = { enginePath = vim.fs.abspath("no-engine") }
  vim.lsp.config("coder_ls", { settings = { ["coder-ls"] = settings } })
  editor.open("scripts.tf")
  vim.cmd("CoderLs plan")
  editor.await_message("no-engine`; correct `--engine-path` or the setting `enginePath`")
  expect_part(health(), "Correct the setting `enginePath`")
end

function cases.health_describes_the_open_template()
  editor.open("scripts.tf")
  local report = health()
  expect_part(report, "OK coder-ls ")
  expect_part(report, "OK `terraform` can download modules and plan")
  expect_part(report, "template, engine auto, preset none")
  editor.expect(report:match("ERROR.*") or report:match("WARNING.*"), nil)
end

function cases.health_names_a_provider_with_no_schema()
  vim.fn.writefile({ 'resource "aws_vpc" "main" {}' }, "network.tf")
  editor.open("scripts.tf")
  expect_part(health(), "WARNING The blocks of hashicorp/aws are unchecked")
end

function cases.health_names_a_missing_server()
  vim.lsp.config("coder_ls", { cmd = { "no-server" } })
  expect_part(health(), "ERROR `no-server` was not found")
end

function cases.the_help_page_opens()
  vim.fn.mkdir("help/doc", "p")
  vim.uv.fs_copyfile(vim.api.nvim_get_runtime_file("doc/coder_ls.txt", false)[1], "help/doc/a.txt")
  vim.opt.runtimepath:append(vim.fs.abspath("help"))
  vim.cmd.helptags("help/doc")
  vim.cmd.help(":CoderLs")
  expect_part(vim.api.nvim_get_current_line(), "COMMANDS")
end

return cases
