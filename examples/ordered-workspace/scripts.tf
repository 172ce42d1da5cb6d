# tflint-ignore: terraform_unused_declarations
data "coder_script_order" "boot" {
  rule {
    run   = ["coder_script.install"]
    after = ["module.checkout"]
  }

  rule {
    run   = ["coder_script.serve"]
    after = ["coder_script.install"]
  }

  rule {
    run      = ["coder_script.report"]
    after    = ["coder_script.serve"] # coder-ls-ignore: broken-chain -- no services, no wait
    requires = "completion"
  }
}

module "checkout" {
  source   = "./modules/checkout"
  agent_id = coder_agent.main.id
  url      = "https://example.com/shop.git"
}

resource "coder_script" "install" {
  agent_id     = coder_agent.main.id
  display_name = "Install dependencies"
  run_on_start = true
  script       = <<-EOT
    trap 'coder exp sync complete packages' EXIT
    coder exp sync want packages home
    coder exp sync start packages
    make -C ~/project install
  EOT
}

resource "coder_script" "serve" {
  for_each     = toset(jsondecode(data.coder_parameter.services.value))
  agent_id     = coder_agent.main.id
  display_name = "Start ${each.key}"
  run_on_start = true
  script       = "make -C ~/project start-${each.key}"
}

resource "coder_script" "report" {
  agent_id     = coder_agent.main.id
  display_name = "Report status"
  run_on_start = true
  script       = "make -C ~/project status"
}

resource "coder_script" "save" {
  agent_id     = coder_agent.main.id
  display_name = "Save work"
  run_on_stop  = true
  script       = "git -C ~/project stash"
}
