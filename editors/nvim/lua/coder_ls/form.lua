-- The window of the workspace form.

local M = {}

---@class coder_ls.Field
---@field name string
---@field display_name string|vim.NIL|nil
---@field location lsp.Location|vim.NIL|nil

--- Gives the parameter or preset whose name starts the cursor's line, or the nearest line above.
---@param form { parameters: coder_ls.Field[], presets: coder_ls.Field[] }
---@return lsp.Location?
local function locate(form)
  local fields = vim.list_extend(vim.list_slice(form.parameters), form.presets)
  for number = vim.fn.line("."), 1, -1 do
    local line = vim.trim(vim.fn.getline(number))
    local best, best_length = nil, 0
    for _, field in ipairs(fields) do
      for _, name in ipairs({ field.name, field.display_name }) do
        local starts_line = type(name) == "string"
          and vim.startswith(line, name)
          and not line:sub(#name + 1, #name + 1):find("[%w_-]")
        if starts_line and #name > best_length and type(field.location) == "table" then
          best, best_length = field.location, #name
        end
      end
    end
    if best then
      return best --[[@as lsp.Location]]
    end
  end
end

---@param target coder_ls.Target
function M.show(target)
  require("coder_ls.view").show("form", target, locate)
end

return M
