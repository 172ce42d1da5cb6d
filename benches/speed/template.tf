# Template NUMBER: a container with an editor, a few tools and ordered scripts.
terraform {
  required_providers {
    coder  = { source = "coder/coder", version = ">= 2.20" }
    docker = { source = "kreuzwerker/docker" }
  }
}

variable "image" {
  type    = string
  default = "workspace-NUMBER:latest"
}

variable "services" {
  type    = map(number)
  default = { api = 8080, web = 3000, docs = 4000 }
}

data "coder_workspace" "me" {}
data "coder_workspace_owner" "me" {}

data "coder_parameter" "language" {
  name    = "language"
  default = "go"
  mutable = true
  dynamic "option" {
    for_each = local.toolchains
    content {
      name  = title(option.key)
      value = option.key
    }
  }
}

data "coder_parameter" "dotfiles" {
  name    = "dotfiles"
  type    = "bool"
  default = true
}

data "coder_parameter" "cores" {
  name    = "cores"
  type    = "number"
  default = 4
  validation {
    min = 1
    max = 32
  }
}

locals {
  home = "/home/${lower(data.coder_workspace_owner.me.name)}"
  toolchains = {
    go     = ["go", "gopls"]
    rust   = ["rustup", "clippy"]
    python = ["uv"]
  }
  tools = toset(concat(["git", "jq"], local.toolchains[data.coder_parameter.language.value]))
}

resource "coder_agent" "main" {
  os   = "linux"
  arch = "amd64"
  env = {
    GIT_AUTHOR_NAME  = coalesce(data.coder_workspace_owner.me.full_name, "Developer")
    GIT_AUTHOR_EMAIL = data.coder_workspace_owner.me.email
  }

  metadata {
    key          = "load"
    display_name = "Load"
    script       = "cut -d ' ' -f 1 /proc/loadavg"
    interval     = 10
  }
}

module "editor" {
  count    = data.coder_workspace.me.start_count
  source   = "../../modules/service"
  agent_id = coder_agent.main.id
  name     = "editor"
  port     = 13337
}

module "services" {
  for_each = var.services
  source   = "../../modules/service"
  agent_id = coder_agent.main.id
  name     = each.key
  port     = each.value
}

resource "coder_script" "tool" {
  for_each     = local.tools
  agent_id     = coder_agent.main.id
  display_name = "Install ${each.key}"
  run_on_start = true
  script       = "install-tool ${each.key}"
}

resource "coder_script" "clone" {
  agent_id     = coder_agent.main.id
  display_name = "Clone"
  run_on_start = true
  script       = <<-EOT
    set -eu
    if [ ! -d "${local.home}/project" ]; then
      git clone "$${REPOSITORY}" "${local.home}/project"
    fi
  EOT
}

resource "coder_script" "dotfiles" {
  count        = data.coder_parameter.dotfiles.value ? 1 : 0
  agent_id     = coder_agent.main.id
  display_name = "Dotfiles"
  run_on_start = true
  script       = "apply-dotfiles ${local.home}"
}

resource "coder_script" "build" {
  agent_id     = coder_agent.main.id
  display_name = "Build"
  run_on_start = true
  script       = "make -C ${local.home}/project -j ${data.coder_parameter.cores.value}"
}

data "coder_script_order" "boot" {
  rule {
    run   = ["coder_script.clone", "coder_script.dotfiles"]
    after = ["coder_script.tool[\"git\"]"]
  }
  rule {
    run   = ["coder_script.build"]
    after = ["coder_script.clone", "coder_script.tool"]
  }
  rule {
    run      = ["module.services", "module.editor"]
    after    = ["coder_script.build"]
    requires = "completion"
  }
}

resource "docker_volume" "home" {
  name = "home-${data.coder_workspace.me.id}"
  lifecycle {
    ignore_changes = all
  }
}

resource "docker_container" "workspace" {
  count      = data.coder_workspace.me.start_count
  image      = var.image
  name       = "workspace-${lower(data.coder_workspace.me.name)}"
  cpu_shares = data.coder_parameter.cores.value * 1024
  entrypoint = ["sh", "-c", coder_agent.main.init_script]
  env        = ["CODER_AGENT_TOKEN=${coder_agent.main.token}"]

  volumes {
    container_path = local.home
    volume_name    = docker_volume.home.name
  }
}
