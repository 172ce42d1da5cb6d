-- The configuration that `vim.lsp.enable("coder_ls")` reads.

-- Neovim does not read plugin/ from a folder that joins the runtime path after start-up.
vim.cmd.runtime("plugin/coder_ls.lua")

---@type vim.lsp.Config
return {
  cmd = { "coder-ls" },
  filetypes = {
    "terraform",
    "terraform-vars",
    "opentofu",
    "opentofu-vars",
    "tf",
    "hcl",
    "terraform-test",
    "terraform-mock",
    "terraform-stack",
    "terraform-deploy",
    "json",
    "toml",
  },
  root_dir = function(buffer, attach)
    local files = require("coder_ls.files")
    local path = vim.api.nvim_buf_get_name(buffer)
    if not files.is_served(path) then
      return
    elseif files.is_cached(path) then
      -- A cached module is in no workspace, so it stays with the template that led to it.
      local previous = vim.fn.bufnr("#")
      local origin = previous > 0 and require("coder_ls.server").target_of(previous) or nil
      vim.b[buffer].coder_ls_template = origin and origin.uri
      attach(origin and origin.client.root_dir)
    else
      attach(files.workspace_of(path))
    end
  end,
  capabilities = { experimental = { coderLsDidAnalyse = true } },
  settings = { ["coder-ls"] = vim.empty_dict() },
  before_init = function(params, config)
    params.initializationOptions = require("coder_ls.settings").initial(config)
  end,
  handlers = {
    ["window/showMessageRequest"] = function(...)
      return require("coder_ls.question").ask(...)
    end,
    ["coder-ls/didAnalyse"] = function(_, params, context)
      require("coder_ls.view").refresh(context.client_id, params.root)
      require("coder_ls.script").refresh(context.client_id)
      require("coder_ls.template_files").update(
        context.client_id,
        params.root,
        params.templateFiles
      )
    end,
  },
  commands = {
    ["coder-ls.showOrder"] = function(_, context)
      require("coder_ls.commands").run("order", "", context.bufnr)
    end,
    ["coder-ls.showScript"] = function(command, context)
      local client = assert(vim.lsp.get_client_by_id(context.client_id))
      require("coder_ls.script").show_lens(client, command.arguments)
    end,
  },
}
