-- Lets the user choose a preset, a test's run, the owner, or the value of a parameter or variable.
-- A choice is for one template, and lasts until the server stops.

local server = require("coder_ls.server")

local M = {}

---@alias coder_ls.Kind "preset"|"run"|"parameter"|"variable"|"owner"

--- Where the status and the choices have each kind.
local keys = { parameter = "parameters", variable = "variables", owner = "ownership" }
--- The kinds that are only a name, each with where the status lists them.
local lists = { preset = "presets", run = "runs" }

--- Adds to what is chosen for a template. Without `addition`, forgets it all.
---@param target coder_ls.Target
---@param status coder_ls.Status
---@param addition table?
local function change(target, status, addition)
  local folder = vim.uri_to_fname(status.root)
  local all = vim.deepcopy(vim.tbl_get(target.client.settings, "coder-ls", "choices") or {})
  all[folder] = addition and vim.tbl_deep_extend("force", all[folder] or {}, addition)
  require("coder_ls.settings").change(target.client, "choices", all)
end

---@param status coder_ls.Status?
---@param kind coder_ls.Kind
---@return string[]
function M.names(status, kind)
  if lists[kind] then
    return status and status[lists[kind]] or {}
  end
  return vim.tbl_map(function(input)
    return input.name
  end, status and status[keys[kind]] or {})
end

---@class coder_ls.Option
---@field name string
---@field value string|false|vim.NIL|nil Nil for a value that is to be typed.

---@param options coder_ls.Option[]
---@param prompt string
---@param receive fun(value: any)
local function select_value(options, prompt, receive)
  vim.ui.select(options, {
    prompt = prompt,
    format_item = function(option)
      return option.name
    end,
  }, function(option)
    if option then
      receive(option.value)
    end
  end)
end

---@param target coder_ls.Target
---@param status coder_ls.Status
---@param key "parameters"|"variables"|"ownership"
---@param input coder_ls.Input
local function choose_value(target, status, key, input)
  local prompt = ("Value of %s: "):format(input.name)
  ---@param value string?
  local function take_text(value)
    if not value then
      return
    end
    local choice = { kind = key, name = input.name, value = value }
    local params = { command = "coder-ls.checkChoice", arguments = { status.root, choice } }
    server.request(target, "workspace/executeCommand", params, function(objection)
      if objection then
        server.report(objection)
      else
        change(target, status, { [key] = { [input.name] = value } })
      end
    end)
  end
  ---@param value string|vim.NIL|nil
  local function take(value)
    if type(value) == "string" then
      take_text(value)
    elseif value then
      change(target, status, { [key] = { [input.name] = value } })
    elseif input.isSecret then
      -- It gives an empty text when it is cancelled.
      local secret = vim.fn.inputsecret(prompt)
      take_text(secret ~= "" and secret or nil)
    else
      vim.ui.input({ prompt = prompt, default = input.value }, take_text)
    end
  end

  local options = input.isMultiSelect and {} or vim.list_slice(input.options)
  if input.isMultiSelect or not input.isClosed then
    table.insert(options, { name = "(enter a value)" })
  end
  if not input.isMissing then
    table.insert(options, { name = "(default)", value = vim.NIL })
  end
  if #options == 1 and not options[1].value then
    take(nil)
  else
    select_value(options, prompt, take)
  end
end

---@param target coder_ls.Target
---@param kind coder_ls.Kind
---@param name string Empty to choose from a list.
function M.choose(target, kind, name)
  local status = server.status(target)
  local names = M.names(status, kind)
  if not status or #names == 0 then
    return server.report(
      kind == "run" and "no test runs this module" or "this template declares no " .. kind
    )
  end
  ---@param chosen string|false
  local function take(chosen)
    if lists[kind] then
      return change(target, status, { [kind] = chosen })
    end
    local key = keys[kind]
    choose_value(target, status, key, status[key][vim.fn.index(names, chosen) + 1])
  end
  if name == "" then
    local options = vim.tbl_map(function(each)
      return { name = each, value = each }
    end, names)
    vim.list_extend(options, lists[kind] and { { name = "(default)", value = false } } or {})
    local template = vim.fs.basename(vim.uri_to_fname(status.root))
    local noun = kind == "owner" and "trait of the workspace" or kind
    select_value(options, ("Choose a %s of %s"):format(noun, template), take)
  elseif vim.list_contains(names, name) then
    take(name)
  else
    server.report(("no %s `%s`; there are: %s"):format(kind, name, table.concat(names, ", ")))
  end
end

---@param target coder_ls.Target
function M.reset(target)
  local status = server.status(target)
  if status then
    change(target, status, nil)
  end
end

return M
