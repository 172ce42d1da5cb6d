-- File types, template files and the :CoderLs command. The rest is loaded when it is first used.

if vim.g.loaded_coder_ls then
  return
end
vim.g.loaded_coder_ls = true

vim.filetype.add({
  pattern = {
    -- The negative priority lets the user's own rule for the extension win.
    [".*%.tofu"] = { "opentofu", { priority = -1 } },
    -- Neovim takes an empty .tf file for TinyFugue.
    [".*%.tf"] = function(_, buffer)
      local is_loaded = buffer ~= nil and vim.api.nvim_buf_is_loaded(buffer)
      local lines = is_loaded and vim.api.nvim_buf_get_lines(buffer, 0, -1, false)
      if lines and not table.concat(lines):find("%S") then
        return "terraform"
      end
    end,
  },
})

vim.api.nvim_create_autocmd("BufReadPost", {
  group = vim.api.nvim_create_augroup("coder_ls", {}),
  desc = "Attach to a file that templatefile reads",
  callback = function(event)
    require("coder_ls.template_files").notice(event.buf)
  end,
})

vim.api.nvim_create_user_command("CoderLs", function(options)
  local name, argument = vim.trim(options.args):match("^(%S*)%s*(.*)$")
  require("coder_ls.commands").run(name, argument, vim.api.nvim_get_current_buf())
end, {
  nargs = "+",
  desc = "Download modules, plan, choose inputs or show the form, scripts and their order",
  complete = function(lead, line)
    return require("coder_ls.commands").complete(lead, line)
  end,
})
