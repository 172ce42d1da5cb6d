-- Requests about the template of one file.

local M = {}

---@class coder_ls.Target
---@field client vim.lsp.Client
---@field uri string

---@class coder_ls.Input
---@field name string
---@field value string?
---@field options coder_ls.Option[]
---@field isClosed boolean?
---@field isMultiSelect boolean?
---@field isSecret boolean?
---@field isMissing boolean?

---@class coder_ls.Status
---@field root string
---@field role string
---@field engine string
---@field preset string?
---@field presets string[]
---@field run string?
---@field runs string[]?
---@field parameters coder_ls.Input[]
---@field variables coder_ls.Input[]?
---@field ownership coder_ls.Input[]
---@field missingModules string[]
---@field uncheckedProviders string[]?
---@field plan { isStale: boolean }?

--- A script or a README belongs to a template though no server is attached to it.
---@param buffer integer
---@return vim.lsp.Client?
local function client_around(buffer)
  local path = vim.api.nvim_buf_get_name(buffer)
  if vim.bo[buffer].buftype ~= "" or path == "" then
    return nil
  end
  local workspace = require("coder_ls.files").workspace_of(path)
  return vim.iter(vim.lsp.get_clients({ name = "coder_ls" })):find(function(client)
    return client.root_dir == workspace
  end)
end

--- A module's file that was opened from the order stays with the template of that order.
---@param buffer integer
---@return coder_ls.Target?
function M.target_of(buffer)
  local client = vim.lsp.get_clients({ name = "coder_ls", bufnr = buffer })[1]
    or client_around(buffer)
  local uri = vim.b[buffer].coder_ls_template or vim.uri_from_bufnr(buffer)
  return client and { client = client, uri = uri }
end

--- Calls `receive` with the answer, which is nil where the file belongs to no template or module.
---@param target coder_ls.Target
---@param method string
---@param params table
---@param receive fun(result: any)?
function M.request(target, method, params, receive)
  ---@cast method vim.lsp.protocol.Method.ClientToServer.Request
  target.client:request(method, params, function(failure, result)
    if failure then
      local lacks_variables = type(failure.data) == "table" and failure.data.missingVariables
      M.report(failure.message .. (lacks_variables and "; use :CoderLs variable" or ""))
    elseif receive then
      receive(result ~= vim.NIL and result or nil)
    end
  end)
end

--- Waits for the answer, as completion and :checkhealth must.
---@param target coder_ls.Target
---@return coder_ls.Status?
function M.status(target)
  local method = "coder-ls/status" ---@type any Neovim's type lists only the standard methods.
  local response = target.client:request_sync(method, { textDocument = { uri = target.uri } }, 5000)
  if response and type(response.result) == "table" then
    -- Versions of Neovim differ in whether a null field is `nil` or `vim.NIL`.
    return vim.json.decode(vim.json.encode(response.result), { luanil = { object = true } })
  end
end

---@param message string
function M.report(message)
  vim.notify("coder-ls: " .. message, vim.log.levels.ERROR)
end

return M
