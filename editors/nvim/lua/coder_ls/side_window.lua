-- A read-only buffer in a window beside the user's own.

local M = {}

--- Gives the buffer of that name, which it makes and shows unless it is there already.
---@param name string
---@return integer
function M.open(name)
  local buffer = vim.fn.bufnr("^coder-ls://" .. name .. "$")
  if buffer == -1 then
    buffer = vim.api.nvim_create_buf(false, true)
    vim.api.nvim_buf_set_name(buffer, "coder-ls://" .. name)
    vim.bo[buffer].bufhidden = "wipe"
    vim.bo[buffer].modifiable = false
    vim.bo[buffer].modeline = false
    vim.keymap.set("n", "q", "<Cmd>bwipeout<CR>", { buffer = buffer, desc = "Close the view" })
  end
  if vim.fn.bufwinid(buffer) == -1 then
    local window = vim.api.nvim_open_win(buffer, false, { split = "right" })
    vim.wo[window][0].wrap = false
  end
  return buffer
end

---@param buffer integer
---@param text string
function M.write(buffer, text)
  vim.bo[buffer].modifiable = true
  vim.api.nvim_buf_set_lines(buffer, 0, -1, true, vim.split(text:gsub("\n$", ""), "\n"))
  vim.bo[buffer].modifiable = false
end

return M
