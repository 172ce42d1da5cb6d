-- A script as the workspace gets it, in a side window that follows edits and chosen inputs.

local server = require("coder_ls.server")
local side_window = require("coder_ls.side_window")

local M = {}

local namespace = vim.api.nvim_create_namespace("coder_ls.script")

---@type { buffer: integer, target: coder_ls.Target, address: string }?
local view

--- Neovim cuts a virtual line off at the window's edge.
---@param note string
---@param width integer
---@return string[]
local function wrapped(note, width)
  local lines = { "note:" }
  for word in note:gmatch("%S+") do
    local longer = lines[#lines] .. " " .. word
    if vim.fn.strdisplaywidth(longer) <= width then
      lines[#lines] = longer
    else
      table.insert(lines, "  " .. word)
    end
  end
  return lines
end

--- They stand below the text and are no part of it, so that a yank holds the script alone.
---@param buffer integer
---@param notes string[]
local function show_notes(buffer, notes)
  local window = vim.fn.getwininfo(vim.fn.bufwinid(buffer))[1]
  local width = window and window.width - window.textoff or vim.o.columns
  local lines = {}
  for _, note in ipairs(notes) do
    for _, line in ipairs(wrapped(note, width)) do
      table.insert(lines, { { line, "Comment" } })
    end
  end
  local last = vim.api.nvim_buf_line_count(buffer) - 1
  vim.api.nvim_buf_set_extmark(buffer, namespace, last, 0, { id = 1, virt_lines = lines })
end

--- While the script cannot be rendered, its last text stays above the reason.
---@param client_id integer
function M.refresh(client_id)
  local shown = view
  if
    not (shown and shown.target.client.id == client_id and vim.fn.bufexists(shown.buffer) == 1)
  then
    return
  end
  local method = "coder-ls/render" ---@type any Neovim's type lists only the standard methods.
  local params = { textDocument = { uri = shown.target.uri }, address = shown.address }
  shown.target.client:request(method, params, function(failure, script)
    if shown ~= view or not vim.api.nvim_buf_is_valid(shown.buffer) then
      return
    elseif failure then
      return show_notes(shown.buffer, { "out of date: " .. failure.message })
    end
    side_window.write(shown.buffer, script.text)
    show_notes(shown.buffer, script.notes)
    -- A file type would start other servers on it.
    vim.bo[shown.buffer].syntax = vim.filetype.match({
      contents = { "#!/bin/" .. script.interpreter },
    }) or (script.interpreter == "powershell" and "ps1" or "")
  end)
end

--- What the view is about, if `buffer` is the view.
---@param buffer integer
---@return coder_ls.Target?
function M.target_of(buffer)
  return view and view.buffer == buffer and { client = view.target.client, uri = view.target.uri }
    or nil
end

--- Asks which, if there are several.
---@param target coder_ls.Target
---@param addresses string[]
function M.show(target, addresses)
  local function open(address)
    if address then
      view = { buffer = side_window.open("script"), target = target, address = address }
      side_window.write(view.buffer, "")
      M.refresh(target.client.id)
    end
  end
  if #addresses > 1 then
    vim.ui.select(addresses, { prompt = "Script to show", format_item = tostring }, open)
  else
    open(addresses[1])
  end
end

--- A lens names the root that its addresses belong to, and then the addresses.
---@param client vim.lsp.Client
---@param arguments any[]
function M.show_lens(client, arguments)
  M.show({ client = client, uri = arguments[1] }, vim.list_slice(arguments, 2))
end

--- Shows the nearest script above the cursor, or else the file's first.
---@param target coder_ls.Target
function M.show_at_cursor(target)
  local line = vim.fn.line(".") - 1
  local params = { textDocument = vim.lsp.util.make_text_document_params() }
  server.request(target, "textDocument/codeLens", params, function(lenses)
    local nearest ---@type any[]?
    for _, lens in ipairs(lenses or {}) do
      local is_nearer = not nearest or lens.range.start.line <= line
      if lens.command.command == "coder-ls.showScript" and is_nearer then
        nearest = lens.command.arguments
      end
    end
    if nearest then
      M.show_lens(target.client, nearest)
    else
      server.report("this file has no script; name one, as in :CoderLs render coder_script.NAME")
    end
  end)
end

return M
