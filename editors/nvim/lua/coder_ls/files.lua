-- Which files the server reads, and which workspace they belong to.

local M = {}

local extensions = { tf = true, tofu = true, tfvars = true }
--- These come before `.hcl` or `.json`.
local companions = { "tftest", "tofutest", "tfmock", "tfcomponent", "tfstack", "tfdeploy" }

--- Goes by name, since most files of the types `hcl`, `json` and `toml` are not the server's.
---@param path string
---@return boolean
function M.is_served(path)
  if path:find("^%a[%w+.-]+://") then
    return false
  end
  local extension = path:gsub("%.json$", ""):match("%.(%w+)$")
  local inner = path:match("%.(%w+)%.hcl$") or path:match("%.(%w+)%.json$")
  return extensions[extension]
    or vim.list_contains(companions, inner)
    or vim.fs.basename(path) == ".coder-ls.toml"
end

--- Whether the file is in the cache of modules, which all templates share.
---@param path string
---@return boolean
function M.is_cached(path)
  return vim.fs.normalize(path):find("/coder%-ls/registry%-modules%-%d+/") ~= nil
end

--- Files outside every project share one server without a workspace folder.
---@param path string
---@return string?
function M.workspace_of(path)
  -- A downloaded module may be a repository, but it belongs to the template that downloaded it.
  local own = vim.fs.normalize(path):gsub("/%.terraform/.*", "/.terraform")
  return vim.fs.root(own, ".git") or vim.fs.root(own, ".coder-ls.toml")
end

return M
