" OpenTofu files are written in the language of Terraform.
runtime! syntax/terraform.vim
