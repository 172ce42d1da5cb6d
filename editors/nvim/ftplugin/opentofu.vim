" OpenTofu files are written in the language of Terraform.
runtime! ftplugin/terraform.vim
