"""The language server. `workspace` checks the open `buffers`, `diagnostics` words the result, `protocol` talks LSP."""
