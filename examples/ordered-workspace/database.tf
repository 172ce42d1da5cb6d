data "coder_parameter" "database" {
  name         = "database"
  display_name = "Database"
  description  = "Runs **PostgreSQL** beside the workspace, at `localhost:5432`."
  type         = "bool"
  form_type    = "switch"
  default      = "false"
  mutable      = true
  order        = 1
}

# The form shows this field only while the switch is on.
data "coder_parameter" "database_size" {
  count        = data.coder_parameter.database.value == "true" ? 1 : 0
  name         = "database_size"
  display_name = "Size of the database, in GB"
  type         = "number"
  form_type    = "slider"
  default      = "10"
  mutable      = true
  order        = 2

  validation {
    min = 1
    max = 50
  }
}

# Stands in for the database's volume.
resource "terraform_data" "database" {
  count = length(data.coder_parameter.database_size)
  input = data.coder_parameter.database_size[count.index].value
}
