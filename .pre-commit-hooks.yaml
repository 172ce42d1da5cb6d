- id: coder-ls
  name: coder-ls
  description: Check Coder templates for the faults that fail a push
  language: rust
  entry: coder-ls check
  # An edit to a module can break the templates that call it, so all are checked. A file of any
  # name can be a script or a template file, so any text file starts the check.
  pass_filenames: false
  types: [text]
- id: coder-ls-fmt
  name: coder-ls fmt
  description: Format Terraform and OpenTofu files
  language: rust
  entry: coder-ls fmt
  files: '(^|/)[^./][^/]*\.(tf|tofu|tfvars|(tftest|tofutest|tfmock|tfquery|tfcomponent|tfstack|tfdeploy)\.hcl)$'
