-- The subcommands of :CoderLs.

local server = require("coder_ls.server")

local M = {}

local names = { "get", "order", "plan", "preset" }

---@param target coder_ls.Target
---@param name string Empty to choose from a list.
local function choose_preset(target, name)
  local status = server.status(target)
  local presets = status and status.presets or {}
  ---@param preset string?
  local function choose(preset)
    if preset then
      require("coder_ls.settings").change(target.client, "preset", preset)
    end
  end
  if #presets == 0 then
    server.report("this template declares no preset")
  elseif name == "" then
    vim.ui.select(vim.list_extend(presets, { "" }), {
      prompt = "Analyse with a preset",
      format_item = function(preset)
        return preset == "" and "(default)" or preset
      end,
    }, choose)
  elseif vim.list_contains(presets, name) then
    choose(name)
  else
    server.report(("no preset `%s`; there are: %s"):format(name, table.concat(presets, ", ")))
  end
end

---@param name string
---@param argument string
---@param buffer integer
function M.run(name, argument, buffer)
  local order = require("coder_ls.order")
  local target = server.target_of(buffer) or order.target_of(buffer)
  if not vim.list_contains(names, name) then
    server.report(("no command `%s`; there are: %s"):format(name, table.concat(names, ", ")))
  elseif argument ~= "" and name ~= "preset" then
    server.report(("`%s` takes no argument"):format(name))
  elseif not target then
    server.report("the server is not attached to this buffer; see :checkhealth coder_ls")
  elseif name == "order" then
    order.show(target)
  elseif name == "preset" then
    choose_preset(target, argument)
  else
    local params = { command = "coder-ls." .. name, arguments = { target.uri } }
    server.request(target, "workspace/executeCommand", params)
  end
end

---@param lead string The word being typed.
---@param line string
---@return string[]
function M.complete(lead, line)
  local name, typed = line:match("Coder%a*%s+(%S+)%s+(.*)$")
  local candidates = name and {} or names
  local target = name == "preset" and server.target_of(vim.api.nvim_get_current_buf())
  if target then
    candidates = (server.status(target) or {}).presets or {}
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
