-- Drives the server through Neovim's own client, set up as docs/editors.md says. Any failed assertion exits with 1.
-- Arguments: a file that does not exist yet, a faulty text, and the fixed text.
local file, faulty, fixed = arg[1], arg[2], arg[3]
local patience = 60000

local function await(what, condition)
  assert(vim.wait(patience, condition, 20), 'timed out waiting for ' .. what)
end

vim.cmd('filetype on')
vim.cmd.edit(file)
await('the server', function() return #vim.lsp.get_clients({ bufnr = 0 }) == 1 end)

vim.api.nvim_buf_set_lines(0, 0, -1, true, vim.split(faulty, '\n'))
await('a finding', function() return #vim.diagnostic.get(0) == 1 end)
local finding = vim.diagnostic.get(0)[1]
assert(finding.code == 'pointer-address-as-buffer', finding.code)
assert(#finding.user_data.lsp.relatedInformation > 0, 'no related place')

vim.api.nvim_win_set_cursor(0, { finding.lnum + 1, finding.col })
local hovers = vim.lsp.buf_request_sync(0, 'textDocument/hover', vim.lsp.util.make_position_params(0, 'utf-16'), patience)
assert(vim.startswith(vim.tbl_values(hovers)[1].result.contents.value, '# ' .. finding.code), 'no page on hover')

vim.lsp.buf.code_action({ apply = true, filter = function(action) return action.isPreferred end })
await('the fix', function() return table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, true), '\n') == fixed end)
await('the finding to go', function() return #vim.diagnostic.get(0) == 0 end)
