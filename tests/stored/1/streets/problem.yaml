name: Street Grid
uuid: 7ce7479b-a748-4f7a-8fbe-7a1ada660fd1
source: streetgrid
license: permission
rights_owner: The streetgrid authors
validation: custom
