-- The `coder-ls` section of a client's settings.

local M = {}

--- Completes the settings of a client that is starting, and gives its initialization options.
---@param config vim.lsp.ClientConfig
---@return table
function M.initial(config)
  local settings = config.settings["coder-ls"] --[[@as table]]
  local options = vim.tbl_extend("force", config.init_options or {}, settings)
  if options.generalFeatures == nil and M.general_server() then
    settings.generalFeatures = false
    options.generalFeatures = false
  end
  return next(options) and options or vim.empty_dict()
end

--- The name of an enabled server that reports what coder-ls's general features would repeat.
---@return string?
function M.general_server()
  for _, name in ipairs({ "terraformls", "tofu_ls" }) do
    -- `is_enabled` came with Neovim 0.11.2.
    if vim.lsp.is_enabled and vim.lsp.is_enabled(name) then
      local command = (vim.lsp.config[name] or {}).cmd
      if type(command) ~= "table" or vim.fn.executable(command[1]) == 1 then
        return name
      end
    end
  end
end

--- Changes a setting until the client stops.
---@param client vim.lsp.Client
---@param name string
---@param value any
function M.change(client, name, value)
  client.settings = vim.deepcopy(client.settings)
  client.settings["coder-ls"][name] = value
  client:notify("workspace/didChangeConfiguration", { settings = client.settings })
end

return M
