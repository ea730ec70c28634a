classdef Owner < handle
    %OWNER Frees a buffer once no gpuArray refers to it.

    % A copy that is loaded from a file gets the id 0, which no buffer has.
    properties (SetAccess = private, Transient)
        Id = uint64(0)
        % Whether its uint8 elements stand for true and false.
        IsLogical = false
    end

    methods
        function owner = Owner(id, is_logical)
            owner.Id = id;
            owner.IsLogical = nargin > 1 && is_logical;
        end

        function delete(owner)
            ironwarp_mex('free', owner.Id);
        end
    end
end
