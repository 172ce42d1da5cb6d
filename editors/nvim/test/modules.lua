-- A registry's module, from its completion to its place in the order. The registry is on loopback.

local editor = require("editor")

local cases = {}

local source = "registry.coder.com/coder/git-clone/coder"
local question = "Download modules from registry.coder.com?"

--- The manual's set-up, with a list that opens by itself.
local setup = [[
vim.opt.runtimepath:append(%q)
vim.o.completeopt = "fuzzy,menuone,noselect,popup"
vim.lsp.config("coder_ls", {
  on_attach = function(client, buffer)
    -- Otherwise the dash in a module's name closes the list.
    vim.bo[buffer].iskeyword = vim.bo[buffer].iskeyword .. ",-"
    vim.lsp.completion.enable(true, client.id, buffer, { autotrigger = true })
    vim.notify("attached to " .. vim.fs.basename(vim.api.nvim_buf_get_name(buffer)))
  end,
})
vim.lsp.enable("coder_ls")
]]

local function await_screen(part)
  return editor.await_text(editor.text, part)
end

local function await_gone(part)
  editor.await_equal(function()
    return editor.text():find(part, 1, true) and editor.text()
  end, nil)
end

--- Modes and prompts need a main loop, so this starts another Neovim in a terminal, whose screen is
--- the current buffer. Gives the function that presses its keys.
local function start_in_terminal(file)
  local plugin = vim.fs.dirname(vim.fs.dirname(vim.fs.abspath(arg[0])))
  vim.fn.writefile(vim.split(setup:format(plugin), "\n"), "../init.lua")
  local command = { vim.v.progpath, "--clean", "-n", "-u", "../init.lua", file }
  local job = vim.fn.jobstart(command, { term = true })
  await_screen("attached")
  return function(keys)
    vim.fn.chansend(job, vim.keycode(keys))
  end
end

function cases.a_module_is_completed_downloaded_and_ordered()
  vim.fn.writefile({ 'module "clone" {', "}" }, "clone.tf")
  local press = start_in_terminal("clone.tf")
  press('osource = "')
  await_screen("/aider/")
  press("code-ser")
  await_screen('"code-ser')
  await_gone("/aider/")
  await_screen("registry.coder.com/coder/code-server/coder")
  press('<Esc>ccsource = "')
  await_screen("/aider/")
  press("git-clone")
  await_screen('"git-clone')
  await_screen(source)
  press("<C-n><C-y>")
  await_screen('url      = ""')

  -- The server asks during this pause in the snippet's field.
  vim.wait(4000)
  press("https://example.com/2.git")
  await_screen('url      = "https://example.com/2.git"')
  editor.expect(editor.text():find(question, 1, true), nil)
  press("<Esc>")
  await_screen(question)
  press("2<CR>")
  await_screen("Your answer is kept")
  local answers = vim.fn.readfile(vim.env.XDG_CONFIG_HOME .. "/coder-ls/downloads.toml")
  editor.expect(answers, { '"registry.coder.com" = "always"' })

  press("<Esc>:write | edit scripts.tf<CR>")
  await_screen("attached to scripts.tf")
  press('/module.checkout<CR>f]i, "')
  await_screen("module.clone")
  press("clone<C-n><C-y>")
  await_screen('after = ["module.checkout", "module.clone"]')
  press("<Esc>:CoderLs order<CR>")
  await_screen("module.clone.coder_script.fetch")
  await_screen("after module.clone.coder_script")
end

function cases.get_needs_no_engine_and_the_cached_module_stays_with_its_template()
  vim.env.PATH = vim.fs.dirname(vim.fn.exepath("coder-ls"))
  editor.expect(vim.fn.executable("terraform") + vim.fn.executable("tofu"), 0)
  vim.fn.mkdir(".git")
  -- The question is dismissed.
  rawset(vim.ui, "select", function(_, _, choose)
    choose(nil)
  end)
  editor.open("scripts.tf")
  editor.replace("./modules/checkout", source)
  vim.cmd("CoderLs get")
  editor.await_message("downloaded")
  editor.go_to("git-clone")
  vim.lsp.buf.definition()
  editor.await_text(editor.text, '"coder_script" "fetch"')
  editor.await_equal(editor.is_attached, true)
  editor.expect(#vim.lsp.get_clients(), 1)
  local cached = vim.api.nvim_get_current_buf()
  vim.cmd("CoderLs order")
  editor.await_text(function()
    return editor.text(vim.fn.bufnr("coder-ls://order"))
  end, "module.checkout.coder_script.fetch")
  editor.expect(vim.diagnostic.get(cached), {})
end

return cases
