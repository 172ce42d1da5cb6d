-- The window of the workspace form.

local M = {}

---@class coder_ls.Field
---@field name string
---@field display_name string|vim.NIL|nil
---@field location lsp.Location|vim.NIL|nil

---@param fields coder_ls.Field[]
---@param matches fun(field: coder_ls.Field): boolean
---@return lsp.Location?
local function location_of(fields, matches)
  local location = (vim.iter(fields):find(matches) or {}).location
  return type(location) == "table" and location or nil
end

--- Gives the preset on the cursor's line, or the parameter whose entry holds the cursor.
---@param form { parameters: coder_ls.Field[], presets: coder_ls.Field[] }
---@return lsp.Location?
local function locate(form)
  -- Only the first line of an entry is not indented.
  local heading = vim.fn.getline(vim.fn.search([[^\S]], "bcnW"))
  if heading == "Presets" then
    local entry = vim.api.nvim_get_current_line():match("^  %(.%) (.*)") or ""
    return location_of(form.presets, function(preset)
      return vim.startswith(entry, preset.name .. ":")
        or vim.startswith(entry, preset.name .. " (Default):")
    end)
  end
  return location_of(form.parameters, function(field)
    local has_title = type(field.display_name) == "string"
    local title = has_title and ("%s (`%s`)"):format(field.display_name, field.name) or field.name
    return vim.startswith(heading, title .. ":")
  end)
end

---@param target coder_ls.Target
function M.show(target)
  require("coder_ls.view").show("form", target, locate)
end

return M
