-- :checkhealth coder_ls

local health = vim.health
local server = require("coder_ls.server")

local M = {}

local function check_program()
  local command = vim.lsp.config.coder_ls.cmd
  if type(command) ~= "table" then
    health.info("The server is started by a function")
  elseif vim.fn.executable(command[1]) == 0 then
    health.error(("`%s` was not found"):format(command[1]), {
      "Put coder-ls on PATH, or name it: vim.lsp.config('coder_ls', { cmd = { PATH } })",
    })
  else
    local result = vim.system({ command[1], "--version" }, { text = true }):wait(10000)
    if result.code == 0 then
      health.ok(("%s at %s"):format(vim.trim(result.stdout), vim.fn.exepath(command[1])))
    else
      health.error(("`%s --version` failed: %s"):format(command[1], result.stderr))
    end
  end
end

local function check_setup()
  if vim.lsp.is_enabled and not vim.lsp.is_enabled("coder_ls") then
    health.warn("The server is not enabled", { "Add to init.lua: vim.lsp.enable('coder_ls')" })
  end
  local named = vim.tbl_get(vim.lsp.config.coder_ls, "settings", "coder-ls", "enginePath")
  local engine = vim.iter(named and { named } or { "terraform", "tofu" }):find(function(name)
    return vim.fn.executable(name) == 1
  end)
  if engine then
    health.ok(("`%s` can download modules and plan"):format(engine))
  elseif named then
    health.error(("There is no program `%s`"):format(named), { "Correct the setting `enginePath`" })
  else
    health.warn(
      "No engine was found",
      { "For :CoderLs plan, and for modules from Git, install terraform or tofu" }
    )
  end
  local general = require("coder_ls.settings").general_server()
  if general then
    health.info(("Unless `generalFeatures` is set, those are left to %s"):format(general))
  end
end

local function check_open_roots()
  local seen = {} ---@type table<string, boolean>
  for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
    local target = server.target_of(buffer)
    local status = target and server.status(target)
    if status and not seen[status.root] then
      seen[status.root] = true
      health.start(vim.uri_to_fname(status.root))
      local preset = status.preset or "none"
      health.info(("%s, engine %s, preset %s"):format(status.role, status.engine, preset))
      for _, address in ipairs(status.missingModules) do
        health.warn(address .. " is not downloaded", { "Run :CoderLs get" })
      end
      for _, name in ipairs(status.uncheckedProviders or {}) do
        health.warn(("The blocks of %s are unchecked"):format(name), { "Run :CoderLs providers" })
      end
      if status.plan and status.plan.isStale then
        health.warn("The plan is out of date", { "Run :CoderLs plan" })
      end
    end
  end
end

function M.check()
  health.start("coder-ls")
  if vim.fn.has("nvim-0.11") == 0 then
    health.error("Neovim 0.11 or later is needed")
    return
  end
  check_program()
  check_setup()
  check_open_roots()
end

return M
