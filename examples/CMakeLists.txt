bmc_add_kernel(diagnosis_kernel diagnosis.bm)
add_executable(train_diagnosis train_diagnosis.c)
target_link_libraries(train_diagnosis PRIVATE diagnosis_kernel bmc_settings)

bmc_add_kernel(glass_kernel glass.bm)
add_executable(disorder disorder.c)
target_link_libraries(disorder PRIVATE glass_kernel bmc_settings)
