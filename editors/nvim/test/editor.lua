-- What a user does and sees in Neovim.

local M = {}

--- What Neovim has shown with `vim.notify`.
M.messages = {} ---@type string[]
rawset(vim, "notify", function(message)
  table.insert(M.messages, message)
end)
vim.lsp.handlers["window/showMessage"] = function(_, params)
  vim.notify(params.message)
end

function M.expect(actual, expected)
  local message = ("expected %s, got %s"):format(vim.inspect(expected), vim.inspect(actual))
  assert(vim.deep_equal(actual, expected), message)
end

--- Waits until `accepts` likes what `look` sees, and gives that.
local function await(look, accepts, wanted)
  local seen
  local arrived = vim.wait(60000, function()
    seen = look()
    return accepts(seen)
  end, 20)
  local message = "waited for %s, saw %s; messages: %s"
  assert(arrived, message:format(vim.inspect(wanted), vim.inspect(seen), vim.inspect(M.messages)))
  return seen
end

function M.await_equal(look, expected)
  return await(look, function(seen)
    return vim.deep_equal(seen, expected)
  end, expected)
end

function M.await_text(look, part)
  return await(look, function(seen)
    return seen:find(part, 1, true) ~= nil
  end, part)
end

function M.await_message(part)
  M.await_text(function()
    return table.concat(M.messages, "\n")
  end, part)
end

function M.is_attached()
  return #vim.lsp.get_clients({ name = "coder_ls", bufnr = 0 }) == 1
end

function M.open(path)
  vim.cmd.edit(path)
  M.await_equal(M.is_attached, true)
end

function M.text(buffer)
  return table.concat(vim.api.nvim_buf_get_lines(buffer or 0, 0, -1, true), "\n")
end

--- Puts the cursor on the first character of the first `text`.
function M.go_to(text)
  vim.fn.cursor(1, 1)
  assert(vim.fn.search("\\V" .. text, "cW") > 0, "the buffer has no " .. text)
end

function M.replace(old, new)
  M.go_to(old)
  local line, column = vim.fn.line(".") - 1, vim.fn.col(".") - 1
  vim.api.nvim_buf_set_text(0, line, column, line, column + #old, { new })
end

--- The file of the cursor, and its line.
function M.position()
  return { vim.fn.expand("%:."), vim.api.nvim_get_current_line() }
end

--- The code of each error and warning, and the text that it underlines.
function M.marks()
  local severity = { min = vim.diagnostic.severity.WARN }
  return vim.tbl_map(function(mark)
    local text = vim.api.nvim_buf_get_text(0, mark.lnum, mark.col, mark.end_lnum, mark.end_col, {})
    return mark.code .. " " .. table.concat(text, "\n")
  end, vim.diagnostic.get(0, { severity = severity }))
end

--- The text of the hover window.
function M.float()
  local window = vim.b.lsp_floating_preview
  local is_open = window and vim.api.nvim_win_is_valid(window)
  return is_open and M.text(vim.api.nvim_win_get_buf(window)) or ""
end

--- Answers the next prompt.
function M.will_enter(text)
  rawset(vim.ui, "input", function(_, receive)
    receive(text)
  end)
end

--- Answers the next list with the entry that holds `part`.
function M.will_choose(part)
  rawset(vim.ui, "select", function(items, options, choose)
    local labels = vim.tbl_map(options.format_item, items)
    for index, label in ipairs(labels) do
      if label:find(part, 1, true) then
        return choose(items[index], index)
      end
    end
    error(("no %s among %s"):format(part, vim.inspect(labels)))
  end)
end

return M
