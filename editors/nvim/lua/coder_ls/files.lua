-- Which files the server reads, and which workspace they belong to.

local M = {}

local extensions = { tf = true, tofu = true, tfvars = true }

--- Goes by name, since most files of the types `json` and `toml` are not the server's.
---@param path string
---@return boolean
function M.is_served(path)
  if path:find("^%a[%w+.-]+://") then
    return false
  end
  local extension = path:gsub("%.json$", ""):match("%.(%w+)$")
  return extensions[extension] or vim.fs.basename(path) == ".coder-ls.toml"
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
