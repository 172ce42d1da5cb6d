-- The subcommands of :CoderLs.

local choices = require("coder_ls.choices")
local server = require("coder_ls.server")

local M = {}

local names = {
  "form",
  "get",
  "order",
  "owner",
  "parameter",
  "plan",
  "preset",
  "providers",
  "render",
  "reset",
  "run",
  "variable",
}
local chooses = { owner = true, parameter = true, preset = true, run = true, variable = true }

---@param name string
---@param argument string
---@param buffer integer
function M.run(name, argument, buffer)
  local target = server.target_of(buffer)
    or require("coder_ls.view").target_of(buffer)
    or require("coder_ls.script").target_of(buffer)
  if not vim.list_contains(names, name) then
    server.report(("no command `%s`; there are: %s"):format(name, table.concat(names, ", ")))
  elseif argument ~= "" and not chooses[name] and name ~= "render" then
    server.report(("`%s` takes no argument"):format(name))
  elseif not target then
    server.report("the server is not attached to this buffer; see :checkhealth coder_ls")
  elseif name == "order" then
    require("coder_ls.order").show(target)
  elseif name == "form" then
    require("coder_ls.form").show(target)
  elseif name == "render" and argument == "" then
    require("coder_ls.script").show_at_cursor(target)
  elseif name == "render" then
    require("coder_ls.script").show(target, { argument })
  elseif chooses[name] then
    choices.choose(target, name, argument)
  elseif name == "reset" then
    choices.reset(target)
  else
    local command = name == "providers" and "getProviders" or name
    local params = { command = "coder-ls." .. command, arguments = { target.uri } }
    server.request(target, "workspace/executeCommand", params)
  end
end

---@param lead string The word being typed.
---@param line string
---@return string[]
function M.complete(lead, line)
  local name, typed = line:match("Coder%a*%s+(%S+)%s+(.*)$")
  local candidates = name and {} or names
  local target = chooses[name] and server.target_of(vim.api.nvim_get_current_buf())
  if target then
    candidates = choices.names(server.status(target), name)
  end
  typed = typed or lead
  local matches = {}
  for _, candidate in ipairs(candidates) do
    if vim.startswith(candidate, typed) then
      -- A preset's name may hold spaces, and Neovim replaces only the last word.
      table.insert(matches, candidate:sub(#typed - #lead + 1))
    end
  end
  return matches
end

return M
