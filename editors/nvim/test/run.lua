-- Usage: nvim --headless --clean -l run.lua FILE CASE
-- Runs one case in a copy of examples/ordered-workspace. tests/e2e/test_neovim.py runs them all.

local here = vim.fs.dirname(vim.fs.abspath(arg[0]))
package.path = here .. "/?.lua;" .. package.path
local editor = require("editor")

-- The whole set-up, as the manual gives it.
vim.opt.runtimepath:append(vim.fs.dirname(here))
vim.lsp.enable("coder_ls")

require(arg[1])[arg[2]]()
editor.expect(vim.v.errmsg, "")
