- id: coder-ls
  name: coder-ls
  description: Check Coder templates for the faults that fail a push
  language: rust
  entry: coder-ls check
  # An edit to a module can break the templates that call it, so all are checked.
  pass_filenames: false
  files: (\.(tf|tofu|tfvars)(\.json)?|\.coder-ls\.toml)$
