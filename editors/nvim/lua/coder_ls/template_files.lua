-- Attaches to the files that `templatefile` reads, beside whatever else serves their file type.

local files = require("coder_ls.files")

local M = {}

--- The paths that each client has named, by root.
---@type table<integer, table<string, string[]>>
local named = {}

---@param client_id integer
---@param path string
---@return boolean
local function is_named(client_id, path)
  return vim.iter(pairs(named[client_id] or {})):any(function(_, paths)
    return vim.list_contains(paths, path)
  end)
end

---@param client_id integer
---@param buffer integer
local function reconsider(client_id, buffer)
  local path = vim.fs.normalize(vim.api.nvim_buf_get_name(buffer))
  if files.is_served(path) or not vim.api.nvim_buf_is_loaded(buffer) then
    return
  elseif is_named(client_id, path) then
    vim.lsp.buf_attach_client(buffer, client_id)
  elseif vim.lsp.buf_is_attached(buffer, client_id) then
    vim.lsp.buf_detach_client(buffer, client_id)
  end
end

---@param client_id integer
---@param root string
---@param uris string[]
function M.update(client_id, root, uris)
  local paths = vim.iter(uris):map(vim.uri_to_fname):map(vim.fs.normalize):totable()
  named[client_id] = named[client_id] or {}
  if not vim.deep_equal(named[client_id][root] or {}, paths) then
    named[client_id][root] = paths
    for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
      reconsider(client_id, buffer)
    end
  end
end

--- A folder beside or a little above the file, whose configuration may read it as a template.
---@param path string
---@return string?
local function likely_reader(path)
  for folder in vim.iter(vim.fs.parents(path)):take(3) do
    for name, kind in vim.fs.dir(folder) do
      local file = kind == "file" and files.is_served(name) and io.open(folder .. "/" .. name)
      if file then
        local text = file:read("*a")
        file:close()
        if text:find("templatefile", 1, true) and text:find(vim.fs.basename(path), 1, true) then
          return folder
        end
      end
    end
  end
end

--- A script may be the first file that is opened, and then no server is there to name it.
---@param buffer integer
function M.notice(buffer)
  local path = vim.fs.normalize(vim.api.nvim_buf_get_name(buffer))
  if vim.bo[buffer].buftype ~= "" or files.is_served(path) then
    return
  end
  for _, client in ipairs(vim.lsp.get_clients({ name = "coder_ls" })) do
    reconsider(client.id, buffer)
  end
  local is_enabled = vim.lsp.is_enabled and vim.lsp.is_enabled("coder_ls")
  local reader = is_enabled and likely_reader(path)
  if reader then
    local root = { root_dir = files.workspace_of(path) or reader }
    vim.lsp.start(vim.tbl_extend("force", vim.lsp.config.coder_ls, root), { attach = false })
  end
end

return M
