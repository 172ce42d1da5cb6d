-- The script order as text in a side window, which follows edits and the chosen preset.

local server = require("coder_ls.server")
local side_window = require("coder_ls.side_window")

local M = {}

---@class coder_ls.Place
---@field address string
---@field location lsp.Location|vim.NIL|nil

---@class coder_ls.View
---@field buffer integer
---@field target coder_ls.Target
---@field root string? Known from the first answer on.
---@field places coder_ls.Place[]

---@type coder_ls.View?
local view

--- Opens what the cursor is on, or else the first script on its line.
local function open_place()
  assert(view, "the mapping outlived the view")
  local line, cursor = vim.api.nvim_get_current_line(), vim.fn.col(".")
  local best, best_start
  for _, place in ipairs(view.places) do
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
  if best then
    local encoding = view.target.client.offset_encoding
    vim.cmd(vim.fn.winnr("$") > 1 and "wincmd p" or "vsplit")
    vim.lsp.util.show_document(best --[[@as lsp.Location]], encoding, { focus = true })
    vim.b.coder_ls_template = view.root
  end
end

---@param target coder_ls.Target
function M.show(target)
  local buffer = side_window.open("order")
  vim.bo[buffer].filetype = "coder-order"
  vim.keymap.set("n", "<CR>", open_place, { buffer = buffer, desc = "Open the script" })
  view = { buffer = buffer, target = target, places = {} }
  M.refresh(target.client.id)
end

---@param client_id integer The client whose analysis has changed.
---@param root string? The template that has, if known.
function M.refresh(client_id, root)
  local shown = view
  if not shown or shown.target.client.id ~= client_id then
    return
  end
  if not vim.api.nvim_buf_is_valid(shown.buffer) then
    view = nil
    return
  end
  if root and shown.root and vim.uri_to_fname(root) ~= vim.uri_to_fname(shown.root) then
    return
  end
  local params = { textDocument = { uri = shown.target.uri } }
  server.request(shown.target, "coder-ls/order", params, function(order)
    if shown ~= view or not vim.api.nvim_buf_is_valid(shown.buffer) then
      return
    end
    local text = order and order.text or "This file belongs to no template."
    shown.root = order and order.root
    shown.target.uri = shown.root or shown.target.uri
    shown.places = {}
    for _, key in ipairs(order and { "scripts", "agentScripts", "unknown", "switchedOff" } or {}) do
      vim.list_extend(shown.places, order[key])
    end
    side_window.write(shown.buffer, text)
  end)
end

--- What the view is about, if `buffer` is the view.
---@param buffer integer
---@return coder_ls.Target?
function M.target_of(buffer)
  return view and view.buffer == buffer and view.target or nil
end

return M
