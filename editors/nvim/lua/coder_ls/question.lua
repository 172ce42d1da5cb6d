-- The server's questions. Neovim would ask at once, and take what is being typed for the answer.

local M = {}

--- How long the keys must rest in Normal mode, in milliseconds. A snippet passes through that mode
--- between its fields, and the `2` of a `2j` that follows <Esc> would be an answer.
local pause = 1000

local is_asking = false

---@return boolean
local function is_between_commands()
  local state = vim.api.nvim_get_mode()
  return state.mode == "n"
    and not state.blocking
    and vim.fn.state("mo") == ""
    and vim.fn.getcmdwintype() == ""
    and vim.fn.reg_recording() == ""
end

--- Suspends the running coroutine until the user pauses in Normal mode.
local function await_pause()
  local thread = coroutine.running()
  local has_typed
  local listener = vim.on_key(function()
    has_typed = true
  end)
  repeat
    has_typed = false
    vim.defer_fn(function()
      coroutine.resume(thread)
    end, pause)
    coroutine.yield()
  until not has_typed and not is_asking and is_between_commands()
  vim.on_key(nil, listener)
end

--- Handles `window/showMessageRequest`, which Neovim does in a coroutine.
---@type lsp.Handler
function M.ask(failure, params, context)
  await_pause()
  local client = vim.lsp.get_client_by_id(context.client_id)
  if not client or client:is_stopped() then
    return vim.NIL
  end
  is_asking = true
  local handler = vim.lsp.handlers["window/showMessageRequest"]
  -- Neovim ends the prompt with a colon.
  params.message = params.message:gsub("%.$", "")
  -- CTRL-C at the prompt is an error.
  local is_answered, answer = pcall(handler, failure, params, context)
  is_asking = false
  return is_answered and answer or vim.NIL
end

return M
