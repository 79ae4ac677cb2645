-- Works on a workflow as a user would, and prints what happened as JSON.

local seen = {}

local function wait_for(what, condition)
  assert(vim.wait(30000, condition, 10), "timed out waiting for " .. what)
end

local function move_to(pattern)
  vim.fn.cursor(1, 1)
  assert(vim.fn.search(pattern) > 0, "no " .. pattern)
end

local function move_to_end()
  vim.fn.cursor(vim.fn.line("$"), #vim.fn.getline("$") + 1)
end

local function ask(method)
  local client = vim.lsp.get_clients({ bufnr = 0 })[1]
  local params = vim.lsp.util.make_position_params(0, client.offset_encoding)
  return client:request_sync(method, params, 30000, vim.fn.bufnr()).result, client.offset_encoding
end

local function item_at_cursor(label)
  local list, encoding = ask("textDocument/completion")
  local item = vim.iter(list.items):find(function(item) return item.label == label end)
  return assert(item, "no " .. label .. " in " .. vim.inspect(list.items)), encoding
end

local function errors()
  return vim.diagnostic.get(0, { severity = vim.diagnostic.severity.ERROR })
end

vim.cmd.edit(arg[1])
vim.o.virtualedit = "onemore"
wait_for("a diagnostic", function() return #errors() > 0 end)
local found = errors()[1]
seen.marked = vim.api.nvim_buf_get_text(0, found.lnum, found.col, found.end_lnum, found.end_col, {})

vim.fn.cursor(found.lnum + 1, found.col + 1)
vim.lsp.buf.code_action({ apply = true, filter = function(a) return a.title:find("^Write") end })
wait_for("the fix", function() return #errors() == 0 end)

move_to([[steps\.\zsdraft]])
seen.hover = ask("textDocument/hover").contents
seen.definition = ask("textDocument/definition").range.start
local row, column = unpack(vim.api.nvim_win_get_cursor(0))
wait_for("a token", function()
  seen.token = vim.tbl_get(vim.lsp.semantic_tokens.get_at_pos(0, row - 1, column) or {}, 1, "type")
  return seen.token ~= nil
end)
wait_for("hints", function() return #vim.lsp.inlay_hint.get({ bufnr = 0 }) > 0 end)
seen.hint = vim.lsp.inlay_hint.get({ bufnr = 0 })[1].inlay_hint.label

vim.lsp.buf.rename("first-draft")
wait_for("the rename", function() return vim.fn.search("first-draft", "nw") > 0 end)

vim.fn.append("$", '      prompt: "é ${steps.')
move_to_end()
local step, encoding = item_at_cursor("first-draft")
vim.lsp.util.apply_text_edits({ step.textEdit }, vim.api.nvim_get_current_buf(), encoding)
vim.fn.setline("$", vim.fn.getline("$") .. '.text}"')

vim.fn.append("$", "  - ")
move_to_end()
vim.snippet.expand(item_at_cursor("wait.timer step").textEdit.newText)
vim.snippet.stop()

seen.text = table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, false), "\n")
io.stdout:write(vim.json.encode(seen))
