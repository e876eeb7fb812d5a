enum { FAULTED = 139 }; /* what a shell shows for SIGSEGV */

int main(int count, char **arguments) {
    int32_t result = 0;
    $keep_arguments
    int32_t status = $name(0, 0, 0, 0, &result);
    if (status) host_report(status, result);
    return status ? FAULTED : result & 0xFF;
}
