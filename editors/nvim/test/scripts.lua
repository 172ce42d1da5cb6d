-- Template files and the rendered script.

local editor = require("editor")

local cases = {}

local function write_template()
  local script = { "#!/bin/sh", "echo ${greeting} ${name}", "cd ${HOME}" }
  vim.fn.writefile(script, "greet.sh")
  vim.fn.writefile(script, "other.sh")
  vim.fn.writefile({
    'data "coder_workspace" "greeted" {}',
    'resource "coder_script" "greet" {',
    "  agent_id     = coder_agent.main.id",
    '  display_name = "Greet"',
    "  run_on_start = true",
    '  script = templatefile("${path.module}/greet.sh", {',
    '    greeting = "hello"',
    "    name     = data.coder_workspace.greeted.name",
    "  })",
    "}",
  }, "greet.tf")
end

local function rendered()
  return editor.text(vim.fn.bufnr("coder-ls://script"))
end

function cases.a_template_file_that_is_opened_first_is_marked_and_fixed()
  write_template()
  editor.open("greet.sh")
  editor.expect(vim.bo.filetype, "sh")
  editor.await_equal(editor.marks, { "invalid-template HOME" })
  editor.go_to("HOME")
  editor.will_choose("which stays text")
  vim.lsp.buf.code_action()
  editor.await_text(editor.text, "cd $${HOME}")
  editor.await_equal(editor.marks, {})

  vim.cmd.split("other.sh")
  editor.expect(editor.is_attached(), false)
end

function cases.a_file_is_served_while_a_call_reads_it()
  write_template()
  editor.open("greet.tf")
  local configuration = vim.api.nvim_get_current_win()
  vim.cmd.split("other.sh")
  for _, step in ipairs({ { "greet.sh", "other.sh", true }, { "other.sh", "greet.sh", false } }) do
    vim.api.nvim_win_call(configuration, function()
      editor.replace(step[1], step[2])
    end)
    editor.await_equal(editor.is_attached, step[3])
  end
end

function cases.the_rendered_script_follows_edits()
  write_template()
  editor.open("greet.sh")
  editor.replace("${HOME}", "$HOME")
  vim.cmd.split("greet.tf")
  editor.await_equal(editor.is_attached, true)
  editor.go_to("greeting")
  vim.cmd("CoderLs render")
  editor.await_text(function()
    return vim.fn.bufexists("coder-ls://script") == 1 and rendered() or ""
  end, "echo hello ‹unknown: data.coder_workspace.greeted.name›\ncd $HOME")
  editor.replace("hello", "bye")
  editor.await_text(rendered, "echo bye")
  local view = vim.bo[vim.fn.bufnr("coder-ls://script")]
  editor.expect({ view.modifiable, view.syntax }, { false, "sh" })
end

function cases.a_runs_script_is_shown_with_notes_that_fit_the_window()
  write_template()
  vim.fn.writefile({ "echo ${greeting} ${name}" }, "greet.sh")
  vim.fn.writefile({ 'run "first" {}' }, "main.tftest.hcl")
  editor.open("main.tftest.hcl")
  editor.will_choose("run.first.coder_script.greet")
  vim.cmd("CoderLs render")
  editor.await_text(function()
    return vim.fn.bufexists("coder-ls://script") == 1 and rendered() or ""
  end, "echo hello")
  local buffer = vim.fn.bufnr("coder-ls://script")
  local mark = vim.api.nvim_buf_get_extmarks(buffer, -1, 0, -1, { details = true })[1]
  local lines = vim.tbl_map(function(line)
    return line[1][1]
  end, assert(mark[4]).virt_lines)
  editor.expect(
    lines,
    { "note:", "  `data.coder_workspace.greeted.name`", "  differs between workspaces" }
  )
end

return cases
