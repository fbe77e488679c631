// Prefix sums over a workgroup.
#extension GL_KHR_shader_subgroup_arithmetic : require

// This thread's place in the order that prefix sums follow, whatever the subgroup size.
uint scan_index() {
    return gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID;
}

// Defines the sum of `value` over the threads before this one, for a `Type` and a workgroup of `size`
// threads. Every thread must call it.
#define DEFINE_WORKGROUP_SCAN(Type, size) \
    shared Type subgroup_sums[size]; \
    Type workgroup_exclusive_scan(Type value, out Type total) { \
        Type inclusive = subgroupInclusiveAdd(value); \
        barrier(); \
        if (gl_SubgroupInvocationID == gl_SubgroupSize - 1) subgroup_sums[gl_SubgroupID] = inclusive; \
        barrier(); \
        Type before = inclusive - value; \
        total = Type(0); \
        for (uint i = 0; i < gl_NumSubgroups; i++) { \
            if (i == gl_SubgroupID) before += total; \
            total += subgroup_sums[i]; \
        } \
        return before; \
    }
