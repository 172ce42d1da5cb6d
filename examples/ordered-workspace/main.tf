terraform {
  required_providers {
    coder = {
      source  = "coder/coder"
      version = ">= 2.20"
    }
  }
}

data "coder_workspace" "me" {}

data "coder_parameter" "services" {
  name    = "services"
  type    = "list(string)"
  default = jsonencode(["api", "web"])
}

data "coder_workspace_preset" "backend" {
  name       = "Backend only"
  parameters = { services = jsonencode(["api"]) }
}

resource "coder_agent" "main" {
  os             = "linux"
  arch           = "amd64"
  startup_script = <<-EOT
    trap 'coder exp sync complete home' EXIT
    coder exp sync start home
    cp -rnT /etc/skel ~
  EOT
}

# Stands in for the container or virtual machine that runs the agent.
resource "terraform_data" "machine" {
  count = data.coder_workspace.me.start_count
  input = coder_agent.main.init_script
}
