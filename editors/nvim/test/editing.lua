-- The server's features, through Neovim's own LSP client.

local editor = require("editor")

local cases = {}

function cases.a_typo_is_underlined_until_it_is_fixed()
  editor.open("scripts.tf")
  editor.replace('after = ["module.checkout"]', 'after = /* 🙂 é */ ["module.chekout"]')
  editor.await_equal(editor.marks, { "unknown-module module.chekout" })
  local message = vim.diagnostic.get(0, { severity = vim.diagnostic.severity.ERROR })[1].message
  assert(message:find("checkout", 1, true), message)
  editor.replace("chekout", "checkout")
  editor.await_equal(editor.marks, {})
end

function cases.completion_fills_in_a_selector()
  editor.open("scripts.tf")
  editor.replace("module.checkout", "module.ch")
  editor.go_to('ch"]')
  -- Completion needs Insert mode to last, which `:normal` cannot wait in.
  local done = false
  vim.lsp.completion.enable(true, vim.lsp.get_clients()[1].id, 0)
  vim.o.completeopt = "menuone"
  vim.api.nvim_create_autocmd("CompleteChanged", {
    once = true,
    callback = function()
      done = true
      vim.api.nvim_input("<C-y><Esc>")
    end,
  })
  vim.defer_fn(function()
    vim.api.nvim_input("<Esc>")
  end, 60000)
  vim.api.nvim_feedkeys(vim.keycode("la<C-x><C-o>"), "tx!", false)
  assert(done, "no list opened")
  editor.expect(vim.api.nvim_get_current_line(), '    after = ["module.checkout"]')
end

function cases.definition_goes_to_the_call_and_into_the_module()
  editor.open("scripts.tf")
  editor.go_to("module.checkout")
  vim.lsp.buf.definition()
  editor.await_equal(editor.position, { "scripts.tf", 'module "checkout" {' })
  editor.go_to("./modules/checkout")
  vim.lsp.buf.definition()
  editor.await_equal(function()
    return editor.position()[1]
  end, "modules/checkout/main.tf")
end

function cases.hover_lists_the_instances()
  editor.open("scripts.tf")
  editor.go_to("coder_script.serve")
  vim.lsp.buf.hover()
  editor.await_text(editor.float, 'coder_script.serve["api"]')
  editor.await_text(editor.float, 'coder_script.serve["web"]')
end

function cases.files_that_come_and_go_on_disk_are_noticed()
  editor.open("scripts.tf")
  editor.replace("coder_script.report", "coder_script.later")
  editor.await_equal(editor.marks, { "unknown-script coder_script.later" })
  local function write(name)
    vim.fn.writefile({
      ('resource "coder_script" "%s" {'):format(name),
      "  agent_id     = coder_agent.main.id",
      '  display_name = "Later"',
      "  run_on_start = true",
      '  script       = "true"',
      "}",
    }, "later.tf")
  end
  write("later")
  editor.await_equal(editor.marks, {})
  write("other")
  editor.await_equal(editor.marks, { "unknown-script coder_script.later" })
  write("later")
  editor.await_equal(editor.marks, {})
  vim.fn.delete("later.tf")
  editor.await_equal(editor.marks, { "unknown-script coder_script.later" })
end

function cases.a_script_is_renamed_from_its_selector()
  editor.open("scripts.tf")
  local moves = [[
moved {
  from = coder_script.install
  to   = coder_script.prepare
}

# In case a state is from when it had a `count`.
moved {
  from = coder_script.prepare[0]
  to   = coder_script.prepare
}

]]
  local expected = editor
    .text()
    :gsub('coder_script%.install"', 'coder_script.prepare"')
    :gsub('"coder_script" "install"', '"coder_script" "prepare"')
    :gsub('resource "coder_script" "serve"', moves .. "%0")
  editor.go_to('install"]')
  vim.lsp.buf.rename("prepare")
  editor.await_equal(editor.text, expected)
end

function cases.a_quick_fix_fixes_a_typo()
  editor.open("scripts.tf")
  local original = editor.text()
  editor.replace("coder_script.install", "coder_script.instal")
  editor.await_equal(editor.marks, { "unknown-script coder_script.instal" })
  editor.will_choose("coder_script.install")
  vim.lsp.buf.code_action()
  editor.await_equal(editor.text, original)
  editor.await_equal(editor.marks, {})
end

return cases
