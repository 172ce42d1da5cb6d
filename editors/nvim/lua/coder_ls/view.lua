-- An answer of the server as text in a side window, which follows edits and choices.

local server = require("coder_ls.server")
local side_window = require("coder_ls.side_window")

local M = {}

--- Gives the place that the cursor is on, in the window of the answer.
---@alias coder_ls.Locate fun(answer: table): lsp.Location?

---@class coder_ls.View
---@field buffer integer
---@field target coder_ls.Target
---@field root string? Known from the first answer on.
---@field answer table?

--- The open windows, by the name of their request.
---@type table<string, coder_ls.View>
local views = {}

---@param name string
---@param view coder_ls.View
local function ask(name, view)
  local params = { textDocument = { uri = view.target.uri } }
  server.request(view.target, "coder-ls/" .. name, params, function(answer)
    if view ~= views[name] or not vim.api.nvim_buf_is_valid(view.buffer) then
      return
    end
    view.answer = answer
    view.root = answer and answer.root
    view.target.uri = view.root or view.target.uri
    side_window.write(view.buffer, answer and answer.text or "This file belongs to no template.")
  end)
end

---@param name "order"|"form"
---@param target coder_ls.Target
---@param locate coder_ls.Locate
function M.show(name, target, locate)
  local view = { buffer = side_window.open(name), target = target } ---@type coder_ls.View
  vim.bo[view.buffer].filetype = "coder-" .. name
  vim.keymap.set("n", "<CR>", function()
    local location = view.answer and locate(view.answer)
    if location then
      vim.cmd(vim.fn.winnr("$") > 1 and "wincmd p" or "vsplit")
      vim.lsp.util.show_document(location, target.client.offset_encoding, { focus = true })
      vim.b.coder_ls_template = view.root
    end
  end, { buffer = view.buffer, desc = "Open the block" })
  views[name] = view
  ask(name, view)
end

---@param client_id integer The client whose analysis has changed.
---@param root string The template that has.
function M.refresh(client_id, root)
  for name, view in pairs(views) do
    local is_about = not view.root or vim.uri_to_fname(root) == vim.uri_to_fname(view.root)
    if not vim.api.nvim_buf_is_valid(view.buffer) then
      views[name] = nil
    elseif view.target.client.id == client_id and is_about then
      ask(name, view)
    end
  end
end

--- What a view is about, if `buffer` is one.
---@param buffer integer
---@return coder_ls.Target?
function M.target_of(buffer)
  for _, view in pairs(views) do
    if view.buffer == buffer then
      return view.target
    end
  end
end

return M
