-- The window of the script order.

local M = {}

---@class coder_ls.Place
---@field address string
---@field location lsp.Location|vim.NIL|nil

--- Gives what the cursor is on, or else the first script on its line.
---@param order table
---@return lsp.Location?
local function locate(order)
  local places = {} ---@type coder_ls.Place[]
  for _, key in ipairs({ "scripts", "agentScripts", "unknown", "switchedOff" }) do
    vim.list_extend(places, order[key])
  end
  local line, cursor = vim.api.nvim_get_current_line(), vim.fn.col(".")
  local best, best_start
  for _, place in ipairs(places) do
    local first, last = line:find(place.address, 1, true)
    local is_whole = first
      and not line:sub(first - 1, first - 1):find("[%w_.-]")
      and not line:sub(last + 1, last + 1):find("[%w_.[-]")
    if is_whole and type(place.location) == "table" then
      local start = (first <= cursor and cursor <= last) and 0 or first
      if not best or start < best_start then
        best, best_start = place.location, start
      end
    end
  end
  return best --[[@as lsp.Location?]]
end

---@param target coder_ls.Target
function M.show(target)
  require("coder_ls.view").show("order", target, locate)
end

return M
