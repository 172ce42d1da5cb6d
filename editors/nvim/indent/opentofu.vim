" OpenTofu files are written in the language of Terraform.
runtime! indent/terraform.vim
