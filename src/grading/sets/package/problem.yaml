name: Street Grid
uuid: @UUID@
source: streetgrid
license: cc by
rights_owner: The streetgrid authors
validation: custom
